openapi: 3.2.0
info: {title: Shapes, version: "1"}
x-base: &base {tags: [shapes], deprecated: true}
paths:
  "/shapes?kind={kind}#all":
    query:
      <<: *base
      requestBody:
        content:
          application/json:
            schema:
              oneOf: [{$ref: "#/components/schemas/Box"}, {type: [array, "null"], prefixItems: [{const: 1}]}]
              discriminator: {propertyName: kind}
    additionalOperations:
      COPY:
        parameters: [{name: q, in: querystring, content: {application/json: {schema: true}}}]
        requestBody:
          content:
            multipart/form-data:
              schema: {properties: {file: {contentMediaType: image/png}, self: {default: 1e3}}}
              encoding: {file: {contentType: image/*}}
components:
  schemas:
    Box: {type: object, additionalProperties: {$ref: "#/components/schemas/Box"}, not: {required: [x]}}
