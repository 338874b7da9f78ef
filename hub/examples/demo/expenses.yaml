openapi: 3.1.0
info: { title: Expenses, version: "1" }
paths:
  /expenses:
    get:
      operationId: list_expenses
      summary: List your own expenses
      responses: { "200": { description: The expenses. } }
    post:
      operationId: create_expense
      summary: Claim an expense
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title, amount]
              properties:
                title: { type: string }
                amount: { type: number }
                notify: { type: string, description: The email that is told when it is paid. }
      responses: { "200": { description: The expense. } }
  /expenses/{id}:
    delete:
      operationId: delete_expense
      summary: Withdraw one of your expenses
      parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
      responses: { "200": { description: The expense. } }
