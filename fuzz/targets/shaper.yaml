# The records' place is found from the answer, from the schema, or as it is stated.
openapi: 3.1.0
info: {title: Shaper, version: "1"}
paths:
  /any:
    get: {operationId: any}
  /page:
    get:
      operationId: page
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  next: {type: string}
                  data: {type: array, items: {type: object, properties: {id: {type: integer}}}}
  /nested:
    get:
      operationId: nested
      x-mcp: {records: /result/items, identity: [metadata.name]}
