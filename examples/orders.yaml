openapi: 3.1.0
info:
  title: Orders
  version: 1.2.0
servers:
  - url: https://api.example.test/v1
security:
  - bearer: []
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List orders, newest first
      tags: [orders]
      parameters:
        - name: status
          in: query
          description: Only orders in this state
          schema: { $ref: '#/components/schemas/Status' }
        - name: limit
          in: query
          description: How many orders to return
          schema: { type: integer, minimum: 1, maximum: 100, default: 20 }
      responses:
        '200':
          description: The orders
          content:
            application/json:
              schema: { type: array, items: { $ref: '#/components/schemas/Order' } }
    post:
      operationId: createOrder
      summary: Place an order
      tags: [orders]
      requestBody:
        description: The order to place
        required: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/Order' }
      responses:
        '201': { $ref: '#/components/responses/Order' }
  /orders/search:
    post:
      operationId: searchOrders
      summary: Find orders by text
      tags: [orders]
      x-tool-side-effects: false # a POST that only reads
      requestBody:
        description: What to look for
        required: true
        content:
          application/json:
            schema: { type: object, required: [text], properties: { text: { type: string } } }
      responses:
        '200':
          description: The matching orders
          content:
            application/json:
              schema: { type: array, items: { $ref: '#/components/schemas/Order' } }
  /orders/dump:
    get:
      operationId: dumpOrders
      summary: Every order, for the nightly backup
      tags: [orders]
      x-tool-publish: false # never a tool, and never mistaken for /orders/{orderId}
      responses:
        '200': { description: The backup }
  /orders/{orderId}:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    get:
      operationId: getOrder
      summary: Get one order
      tags: [orders]
      parameters:
        - name: full
          in: query
          description: Include the order's history
          schema: { type: boolean }
      responses:
        '200': { $ref: '#/components/responses/Order' }
    delete:
      operationId: deleteOrder
      summary: Delete an order
      tags: [orders]
      responses:
        '204': { description: Deleted }
  /orders/{orderId}/refunds:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: createRefund
      summary: Refund part or all of an order
      tags: [refunds]
      requestBody:
        description: The refund to make
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [amount]
              properties:
                amount: { type: integer, minimum: 1, description: In cents }
                reason: { type: string }
      responses:
        '201': { $ref: '#/components/responses/Order' }
  /customers/{customerId}:
    get:
      operationId: getCustomer
      summary: Get a customer's contact details
      tags: [customers]
      x-tool-sensitivity: sensitive # a read, but only for callers with a grant
      parameters:
        - name: customerId
          in: path
          required: true
          description: The customer's id
          schema: { type: string }
      responses:
        '200':
          description: The customer
          content:
            application/json:
              schema: { type: object, properties: { name: { type: string }, email: { type: string, format: email } } }
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }
  parameters:
    OrderId:
      name: orderId
      in: path
      required: true
      description: The order's id
      schema: { type: string }
  responses:
    Order:
      description: The order
      content:
        application/json:
          schema: { $ref: '#/components/schemas/Order' }
  schemas:
    Status:
      type: string
      enum: [open, shipped, refunded]
    Order:
      type: object
      required: [id, sku]
      properties:
        id: { type: string, readOnly: true }
        status: { $ref: '#/components/schemas/Status', readOnly: true }
        sku: { type: string }
        quantity: { type: integer, minimum: 1, default: 1 }
