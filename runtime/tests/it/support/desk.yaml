openapi: 3.1.0
info: {title: Desk, version: "1"}
paths:
  /contacts/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    put:
      operationId: contacts.replace
      parameters:
        - {name: force, in: query, schema: {type: boolean}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                id: {type: integer}
                name: {type: string}
                account: {type: string}
    delete:
      operationId: contacts.delete
      responses: {"204": {description: Gone}}
  /documents:
    post:
      operationId: documents.add
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: [object, array], properties: {account: {type: string}}}
  /imports:
    post:
      operationId: imports.create
      requestBody: {required: true, content: {text/csv: {schema: {type: string}}}}
    put:
      operationId: imports.replace
      requestBody: {required: true, content: {text/plain: {schema: {type: string, maxLength: 5}}}}
    patch:
      operationId: imports.extend
      requestBody: {required: true, content: {application/x-ndjson: {schema: {type: object}}}}
  /uploads:
    post:
      operationId: uploads.create
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {file: {type: string, format: binary}}}
  /report:
    get: {operationId: report.get}
    post: {operationId: report.make}
  /orders:
    get:
      operationId: orders.list
      parameters:
        - {name: cursor, in: query, schema: {type: string}}
    post:
      operationId: orders.search
      x-mcp: {effect: read}
      parameters:
        - {name: cursor, in: query, schema: {type: string}}
      requestBody: {content: {application/json: {schema: {type: object}}}}
  /tree/{path}:
    parameters: [{name: path, in: path, required: true, schema: {type: string}}]
    get: {operationId: tree.get}
    delete: {operationId: tree.delete}
