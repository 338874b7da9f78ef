openapi: 3.1.0
info: {title: Files, version: "1"}
paths:
  /large:
    get: {operationId: list}
  /blob:
    get: {operationId: blob}
  /sink:
    post:
      operationId: json
      requestBody:
        content: {application/json: {schema: {type: array, items: {type: object}}}}
    put:
      operationId: text
      requestBody:
        content: {text/plain: {schema: {type: string}}}
    patch:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {file: {type: string, format: binary}}}
