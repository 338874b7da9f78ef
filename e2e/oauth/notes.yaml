openapi: 3.1.0
info: { title: Notes, version: "1" }
paths:
  /notes:
    get:
      operationId: notes.list
      summary: List the notes
      security: [oauth: [data:read]]
      responses: { "200": { description: The notes. } }
    post:
      operationId: notes.create
      summary: Create a note
      security: [oauth: [data:write]]
      responses: { "200": { description: The note. } }
  /profile:
    get:
      operationId: profile.get
      summary: Show the person's profile
      security: [oauth: [data:read]]
      x-mcp: { callers: [person] }
      responses: { "200": { description: The profile. } }
components:
  securitySchemes:
    oauth:
      type: oauth2
      flows:
        clientCredentials:
          tokenUrl: /token
          scopes: { data:read: Read notes, data:write: Write notes }
