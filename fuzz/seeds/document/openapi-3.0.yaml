openapi: 3.0.3
info: {title: Pets, version: "1"}
servers: [{url: "https://{region}.example.com/v1", variables: {region: {default: eu}}}]
security: [{oauth: [read]}]
paths:
  /pets/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: pets.get
      description: "<b>One</b> pet. ```rust"
      parameters: [{name: "filter[a]", in: query, style: deepObject, schema: {type: object}}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
    put:
      x-mcp: {name: replace, effect: write}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
components:
  parameters:
    Id: {name: id, in: path, required: true, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
  securitySchemes:
    oauth: {type: oauth2, flows: {}}
  schemas:
    Pet:
      allOf:
        - {required: [type], properties: {id: {readOnly: true}, type: {enum: [cat, Cat, ""], nullable: true}}}
        - properties: {parent: {$ref: "#/components/schemas/Pet"}, tag: {type: string, pattern: "^[\\w-.]+$"}}
