# Every style and kind of body, with schemas that let nearly any value reach the encoder.
openapi: 3.2.0
info: {title: Arguments, version: "1"}
security: [{query: []}]
components:
  securitySchemes:
    query: {type: apiKey, in: query, name: key}
    cookie: {type: apiKey, in: cookie, name: session}
paths:
  /path/{a}/{b}/{c}/{d}{e}/end:
    delete:
      operationId: path
      parameters:
        - {name: a, in: path, required: true, schema: &any {type: [string, number, boolean, array, object, "null"]}}
        - {name: b, in: path, required: true, style: label, explode: true, schema: *any}
        - {name: c, in: path, required: true, style: matrix, explode: true, schema: *any}
        - {name: d, in: path, required: true, schema: *any}
        - {name: e, in: path, required: true, style: label, schema: *any}
  /files/{a}:
    delete:
      operationId: slashes
      parameters:
        - {name: a, in: path, required: true, allowReserved: true, schema: *any}
  /query:
    get:
      operationId: query
      parameters:
        - {name: a, in: query, schema: *any}
        - {name: b, in: query, explode: false, allowReserved: true, schema: *any}
        - {name: c, in: query, style: deepObject, explode: true, schema: *any}
        - {name: d, in: query, style: pipeDelimited, explode: false, schema: *any}
        - {name: e, in: query, content: {application/json: {schema: *any}}}
  /querystring:
    get:
      operationId: querystring
      parameters:
        - {name: a, in: querystring, content: {application/x-www-form-urlencoded: {schema: *any}}}
  /headers:
    get:
      operationId: headers
      security: [{cookie: []}]
      parameters:
        - {name: a, in: header, schema: *any}
        - {name: b, in: header, explode: true, schema: *any}
        - {name: c, in: cookie, schema: *any}
        - {name: d, in: cookie, style: cookie, schema: *any}
        - {name: e, in: cookie, style: cookie, explode: false, schema: *any}
  /bodies:
    post:
      operationId: json
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                a: *any
                b: {type: array, maxItems: 3, items: {type: string, pattern: "^(a+)+\\1$"}}
                c: {oneOf: [{enum: [one, two]}, {type: object, required: [d], properties: {d: {type: integer}}}]}
    put:
      operationId: form
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, properties: {a: *any, b: *any}}
            encoding: {b: {style: deepObject, explode: true}}
    patch:
      operationId: multipart
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {a: *any, b: {type: string, format: binary}}}
