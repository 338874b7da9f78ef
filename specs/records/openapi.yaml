openapi: 3.1.0
info:
  title: Records
  version: 1.0.0
  description: >-
    A team's tables. A collection is a table, its fields are the columns and its documents are
    the rows. Start with collections_list, then fields_list. A collection or a field is named by
    its id or by its name.
servers:
  - url: http://127.0.0.1:8740

paths:
  /api/me:
    get:
      operationId: me
      tags: [account]
      summary: Show what this key may do
      description: Gives the key's team, its permissions now, its collections and its expiry.
      security: [key: [data:read]]
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { $ref: "#/components/schemas/Key" }
                  meta: { type: object }
        default: { $ref: "#/components/responses/Error" }

  /api/collections:
    get:
      operationId: collections.list
      tags: [collections]
      summary: List the collections
      description: Every collection (table) that this key can reach, by name.
      security: [key: [data:read]]
      responses:
        "200":
          description: The collections.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Collection" } }
                  meta: { type: object }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: collections.create
      tags: [collections]
      summary: Create a collection
      description: It starts with one field, `Name`, the title. Add others with fields_create.
      security: [key: [schema:write]]
      requestBody: { $ref: "#/components/requestBodies/CollectionName" }
      responses:
        "201": { $ref: "#/components/responses/Collection" }
        default: { $ref: "#/components/responses/Error" }

  /api/collections/{collection_id}:
    parameters:
      - $ref: "#/components/parameters/CollectionId"
    patch:
      operationId: collections.update
      tags: [collections]
      summary: Rename a collection
      security: [key: [schema:write]]
      requestBody: { $ref: "#/components/requestBodies/CollectionName" }
      responses:
        "200": { $ref: "#/components/responses/Collection" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: collections.delete
      tags: [collections]
      summary: Delete a collection and all its documents, for good
      description: Refused while a relation field of another collection points to it.
      security: [key: [schema:write]]
      responses:
        "200": { $ref: "#/components/responses/Collection" }
        default: { $ref: "#/components/responses/Error" }

  /api/collections/{collection_id}/fields:
    parameters:
      - $ref: "#/components/parameters/CollectionId"
    get:
      operationId: fields.list
      tags: [fields]
      summary: List a collection's fields
      description: Read this before you filter or write. The `primary_key` field is the title.
      security: [key: [data:read]]
      responses:
        "200":
          description: The fields, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Field" } }
                  meta: { type: object }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: fields.create
      tags: [fields]
      summary: Add a field to a collection
      description: Its type cannot change later. A collection holds at most 100 fields.
      security: [key: [schema:write]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name, field_type]
              properties:
                name: { $ref: "#/components/schemas/Name" }
                field_type: { $ref: "#/components/schemas/FieldType" }
                reference_id:
                  type: string
                  description: For a relation only, the id or name of the collection it points to.
                description: { $ref: "#/components/schemas/FieldDescription" }
      responses:
        "201": { $ref: "#/components/responses/Field" }
        default: { $ref: "#/components/responses/Error" }

  /api/collections/{collection_id}/fields/{field_id}:
    parameters:
      - $ref: "#/components/parameters/CollectionId"
      - name: field_id
        in: path
        required: true
        schema: { $ref: "#/components/schemas/FieldId" }
    patch:
      operationId: fields.update
      tags: [fields]
      summary: Rename or describe a field
      description: The title field keeps its name.
      security: [key: [schema:write]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                name: { $ref: "#/components/schemas/Name" }
                description: { $ref: "#/components/schemas/FieldDescription" }
      responses:
        "200": { $ref: "#/components/responses/Field" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: fields.delete
      tags: [fields]
      summary: Delete a field and its value in every document, for good
      description: The title field cannot be deleted.
      security: [key: [schema:write]]
      responses:
        "200": { $ref: "#/components/responses/Field" }
        default: { $ref: "#/components/responses/Error" }

  /api/collections/{collection_id}/documents:
    parameters:
      - $ref: "#/components/parameters/CollectionId"
    get:
      operationId: documents.list
      tags: [documents]
      summary: List a collection's documents
      description: The same as documents_query, as a GET. Prefer that one for long filters.
      security: [key: [data:read]]
      parameters:
        - { name: fields, in: query, schema: { $ref: "#/components/schemas/Selection" } }
        - name: filters
          in: query
          content:
            application/json: { schema: { $ref: "#/components/schemas/Filters" } }
        - name: sorts
          in: query
          content:
            application/json: { schema: { $ref: "#/components/schemas/Sorts" } }
        - { name: limit, in: query, schema: { $ref: "#/components/schemas/Limit" } }
        - { name: cursor, in: query, schema: { $ref: "#/components/schemas/Cursor" } }
        - { name: trashed, in: query, schema: { $ref: "#/components/schemas/Trashed" } }
      responses:
        "200": { $ref: "#/components/responses/Page" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: documents.create
      tags: [documents]
      summary: Create a document
      description: Always adds one. To avoid duplicates, or to add many, use documents_upsert.
      security: [key: [data:write]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name]
              properties:
                name: { $ref: "#/components/schemas/Title" }
                fields: { $ref: "#/components/schemas/Values" }
      responses:
        "201": { $ref: "#/components/responses/Document" }
        default: { $ref: "#/components/responses/Error" }

  /api/collections/{collection_id}/documents/query:
    parameters:
      - $ref: "#/components/parameters/CollectionId"
    post:
      operationId: documents.query
      tags: [documents]
      summary: Find documents by filters, sorted and paged
      description: >-
        Gives one page. While `meta.next_cursor` is not null, call again with it as `cursor` and
        the same filters and sorts.
      security: [key: [data:read]]
      x-mcp: { effect: read }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                fields: { $ref: "#/components/schemas/Selection" }
                filters: { $ref: "#/components/schemas/Filters" }
                sorts: { $ref: "#/components/schemas/Sorts" }
                limit: { $ref: "#/components/schemas/Limit" }
                cursor: { $ref: "#/components/schemas/Cursor" }
                trashed: { $ref: "#/components/schemas/Trashed" }
      responses:
        "200": { $ref: "#/components/responses/Page" }
        default: { $ref: "#/components/responses/Error" }

  /api/collections/{collection_id}/documents/upsert:
    parameters:
      - $ref: "#/components/parameters/CollectionId"
    post:
      operationId: documents.upsert
      tags: [documents]
      summary: Update the documents that match, and add the rest
      description: >-
        Takes the rows in order, in one transaction. A row that is wrong or matches several
        documents is listed in `errors` and the others are still written, so always read
        `errors`. Trashed documents never match.
      security: [key: [data:write]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [match_fields, rows]
              properties:
                match_fields:
                  type: array
                  description: >-
                    Ids or names of the fields that identify a document; `Name` is the title.
                    Every row needs a value for each.
                  minItems: 1
                  maxItems: 3
                  items: { type: string }
                rows:
                  type: array
                  minItems: 1
                  maxItems: 500
                  items: { $ref: "#/components/schemas/Row" }
                update_mode:
                  type: string
                  description: "`fill_empty` writes only to the fields of a match that are empty."
                  enum: [overwrite, fill_empty]
                  default: overwrite
                dry_run:
                  type: boolean
                  description: Report what would happen, and write nothing.
                  default: false
      responses:
        "200":
          description: What became of the rows.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { $ref: "#/components/schemas/UpsertReport" }
                  meta: { type: object }
        default: { $ref: "#/components/responses/Error" }

  /api/documents/{document_id}:
    parameters:
      - $ref: "#/components/parameters/DocumentId"
    get:
      operationId: documents.get
      tags: [documents]
      summary: Get one document
      description: Also follows a relation, whose value is a document's id.
      security: [key: [data:read]]
      responses:
        "200": { $ref: "#/components/responses/Document" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: documents.update
      tags: [documents]
      summary: Change a document's title or values
      description: Fields that are not named keep their values.
      security: [key: [data:write]]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Row" }
      responses:
        "200": { $ref: "#/components/responses/Document" }
        default: { $ref: "#/components/responses/Error" }

  /api/documents/{document_id}/trash:
    parameters:
      - $ref: "#/components/parameters/DocumentId"
    post:
      operationId: documents.trash
      tags: [documents]
      summary: Move a document to the trash
      description: It leaves queries and cannot be changed until documents_restore brings it back.
      security: [key: [data:write]]
      x-mcp: { effect: delete, idempotent: true }
      responses:
        "200": { $ref: "#/components/responses/Document" }
        default: { $ref: "#/components/responses/Error" }

  /api/documents/{document_id}/restore:
    parameters:
      - $ref: "#/components/parameters/DocumentId"
    post:
      operationId: documents.restore
      tags: [documents]
      summary: Bring a document back from the trash
      security: [key: [data:write]]
      x-mcp: { idempotent: true }
      responses:
        "200": { $ref: "#/components/responses/Document" }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: >-
        A key from `records key`. It may make 600 reads and 120 writes a minute. A write that it
        repeats within a day with the same `Idempotency-Key` header gets the stored answer; that
        header on another request is 409.

  parameters:
    CollectionId:
      name: collection_id
      in: path
      required: true
      description: The collection's id or name.
      schema: { type: string }
    DocumentId:
      name: document_id
      in: path
      required: true
      description: The document's id.
      schema: { type: string }

  requestBodies:
    CollectionName:
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [name]
            properties:
              name: { $ref: "#/components/schemas/Name" }

  responses:
    Collection:
      description: The collection.
      content:
        application/json:
          schema:
            type: object
            required: [data, meta]
            properties:
              data: { $ref: "#/components/schemas/Collection" }
              meta: { type: object }
    Field:
      description: The field.
      content:
        application/json:
          schema:
            type: object
            required: [data, meta]
            properties:
              data: { $ref: "#/components/schemas/Field" }
              meta: { type: object }
    Document:
      description: The document.
      content:
        application/json:
          schema:
            type: object
            required: [data, meta]
            properties:
              data: { $ref: "#/components/schemas/Document" }
              meta: { type: object }
    Page:
      description: One page of documents.
      content:
        application/json:
          schema:
            type: object
            required: [data, meta]
            properties:
              data: { type: array, items: { $ref: "#/components/schemas/Document" } }
              meta:
                type: object
                required: [next_cursor]
                properties:
                  next_cursor: { type: [string, "null"], description: Null on the last page. }
    Error:
      description: Why the request failed. Nothing was written.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [error, request_id]
            properties:
              error: { $ref: "#/components/schemas/Problem" }
              request_id: { type: string }

  schemas:
    Name: { type: string, minLength: 1, maxLength: 100 }
    Title: { type: string, minLength: 1, maxLength: 10000, description: The document's title. }
    FieldId: { type: string, description: "The field's id, or its name if no other field has it." }
    FieldType: { type: string, enum: [text, number, date, boolean, relation] }
    FieldDescription: { type: string, maxLength: 1000, description: What the field holds. }

    Values:
      type: object
      description: >-
        Values by field id or name, such as {"Due": "2031-01-31", "Budget": 1200}. A date is
        YYYY-MM-DD, a relation is a document's id, and null empties a field.
      additionalProperties: { type: [string, number, boolean, "null"], maxLength: 10000 }
    Row:
      type: object
      additionalProperties: false
      properties:
        name: { $ref: "#/components/schemas/Title" }
        fields: { $ref: "#/components/schemas/Values" }

    Selection:
      type: array
      description: Ids or names of the fields to return; all of them if left out or empty.
      items: { type: string }
    Filters:
      type: array
      description: A document must pass them all. At most one for each field.
      items: { $ref: "#/components/schemas/Filter" }
    Filter:
      type: object
      additionalProperties: false
      required: [field_id, operator]
      properties:
        field_id: { $ref: "#/components/schemas/FieldId" }
        operator:
          type: string
          description: >-
            `contains` is for text, and ignores the case of A to Z. `greater_than`, `less_than`
            and `between` are for numbers and dates.
          enum: [equals, contains, greater_than, less_than, is_empty, between]
        value:
          description: >-
            Of the field's type; a date is YYYY-MM-DD. `between` takes `start` and `end`, which
            both count. `is_empty` takes none, or false for the documents that have a value.
          anyOf:
            - type: string
            - type: number
            - type: boolean
            - $ref: "#/components/schemas/Range"
    Range:
      type: object
      additionalProperties: false
      required: [start, end]
      properties:
        start: { type: [string, number] }
        end: { type: [string, number] }
    Sorts:
      type: array
      description: Empty values come last. Ties, and unsorted documents, come oldest first.
      maxItems: 3
      items: { $ref: "#/components/schemas/Sort" }
    Sort:
      type: object
      additionalProperties: false
      required: [field_id]
      properties:
        field_id: { $ref: "#/components/schemas/FieldId" }
        direction: { type: string, enum: [asc, desc], default: asc }
    Limit: { type: integer, minimum: 1, maximum: 500, default: 100, description: The page's size. }
    Cursor: { type: [string, "null"], description: "The last page's `meta.next_cursor`." }
    Trashed: { type: boolean, default: false, description: Look in the trash instead. }

    Key:
      type: object
      additionalProperties: false
      required: [id, team, creator, permissions, collections, expires_at]
      properties:
        id: { type: string }
        team: { type: string }
        creator: { type: string }
        permissions:
          type: array
          description: The key's scopes that its creator's present role allows.
          items: { type: string, enum: ["data:read", "data:write", "schema:write"] }
        collections:
          type: [array, "null"]
          description: The ids of the collections that it is limited to; null for all.
          items: { type: string }
        expires_at: { type: [string, "null"], format: date-time }
    Collection:
      type: object
      additionalProperties: false
      required: [id, name, created_at]
      properties:
        id: { type: string }
        name: { type: string }
        created_at: { type: string, format: date-time }
    Field:
      type: object
      additionalProperties: false
      required: [id, name, field_type, primary_key, reference_id, description]
      properties:
        id: { type: string }
        name: { type: string }
        field_type: { $ref: "#/components/schemas/FieldType" }
        primary_key: { type: boolean }
        reference_id: { type: [string, "null"], description: A relation's collection. }
        description: { type: string }
    Document:
      type: object
      additionalProperties: false
      required: [id, name, collection_id, created_at, updated_at, trashed_at, fields]
      properties:
        id: { type: string }
        name: { type: string }
        collection_id: { type: string }
        created_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
        trashed_at: { type: [string, "null"], format: date-time }
        fields:
          type: object
          description: By field id. An empty field's value is null.
          additionalProperties:
            type: object
            additionalProperties: false
            required: [value, field_name, field_type]
            properties:
              value: { type: [string, number, boolean, "null"] }
              field_name: { type: string }
              field_type: { $ref: "#/components/schemas/FieldType" }
    UpsertReport:
      type: object
      additionalProperties: false
      required: [created, updated, errors]
      properties:
        created: { type: integer }
        updated: { type: integer, description: The rows that matched one document. }
        errors:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [row, code, message, details]
            properties:
              row: { type: integer, description: "The position in `rows`, from 0." }
              code: { type: string, description: "`ambiguous_match` if several documents match." }
              message: { type: string }
              details: { type: object }
    Problem:
      type: object
      additionalProperties: false
      required: [code, message, details]
      properties:
        code: { type: string }
        message: { type: string }
        details: { type: object }
