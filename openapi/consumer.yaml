openapi: 3.0.3
info:
  title: order-proxy consumer API
  version: 0.3.0
  description: |
    Places orders at a slow legacy API so that they are safe to retry.

    | you get | you do |
    | --- | --- |
    | the legacy's 2xx | Nothing more. The order exists, once. |
    | no answer, 408, 425, 429 or 5xx | Wait for `Retry-After`, then send the same request again. |
    | another 4xx | Give up, or correct the order. |

    The proxy's own errors are `application/problem+json` (RFC 9457) with a `code`. Any other answer to
    an order is the legacy's. `X-Proxy-Request-Id` ties an answer to the proxy's log and audit trail.
    The examples assume `--reference /orderRef` and the default client key headers.
servers:
  - url: http://127.0.0.1:8080
security:
  - apiKey: []
  - bearer: []

paths:
  /v2/order:
    post:
      operationId: placeOrder
      summary: Place an order, or repeat one
      description: &place |
        Takes the body, query and headers that the legacy takes, and passes them on unchanged, except
        `Idempotency-Key`, `Expect`, `Accept-Encoding`, hop-by-hop headers, and of `Prefer` the values
        `respond-async`, `wait` and `return=minimal`.

        A request with the same consumer, reference and payload is a repeat. It joins the attempt under
        way or replays the answer, and never places a second order. The payload is the query and the
        body's value, so member order, white space and escapes do not matter. Nor does the sequence
        of differently named query parameters.
      parameters: &place-parameters
        - name: Idempotency-Key
          in: header
          description: Quoted or bare, 1 to 255 characters. It is bound to the first payload sent with it.
          schema: { type: string, minLength: 1 }
          example: 8e03978e-40d5-43e8-bc93-6894a57f9324
        - name: Prefer
          in: header
          description: |
            `respond-async` asks the proxy to take the order over and answer 202. With `wait=N` it first
            waits up to N seconds, within the deadline, for the legacy's answer.
          schema: { type: string }
          example: respond-async, wait=5
        - name: Batch-Id
          in: header
          description: A name by which an operator can list the orders of one batch.
          schema: { type: string }
          example: nightly-0412
      requestBody: &order
        required: true
        content:
          application/json:
            schema:
              description: |
                The legacy's order. `--reference` points at its unique field: a non-empty string or an
                integer, of at most 255 bytes. `7` and `"7"` are one reference. Refused are control
                characters, only spaces, a leading or trailing slash, `.` or `..` as the whole or between
                slashes, a member that occurs twice on the way to it, more characters than `--reference-length`,
                and an array of several orders. So is a body without the values that `--only` demands. What
                `--ignore` names is no part of the payload.
            example: { orderRef: PO-1234, sku: A-17, quantity: 2 }
          application/xml: &xml
            schema:
              description: |
                Under `--format xml`. The reference is an element's text or an attribute, with the same limits.
                A DOCTYPE is refused. Prefixes, the sequence of attributes, white space between elements and
                the encoding make no other payload.
            example: <order><orderRef>PO-1234</orderRef><quantity>2</quantity></order>
          text/xml: *xml
          application/soap+xml: *xml
          application/x-www-form-urlencoded:
            schema:
              type: object
              description: |
                Under `--format form`. The reference is one field, with the same limits. The sequence of
                differently named fields makes no other payload.
            example: { "order[ref]": PO-1234, "order[quantity]": "2" }
      responses: &place-responses
        2XX: { $ref: "#/components/responses/Placed" }
        "202": { $ref: "#/components/responses/Accepted" }
        4XX: { $ref: "#/components/responses/Refused" }
        "400": { $ref: "#/components/responses/InvalidRequest" }
        "401": { $ref: "#/components/responses/NoClientKey" }
        "404": { $ref: "#/components/responses/NotFound" }
        "405": { $ref: "#/components/responses/MethodNotAllowed" }
        "408": { $ref: "#/components/responses/RequestTimeout" }
        "409": { $ref: "#/components/responses/ReferenceInUse" }
        "413": { $ref: "#/components/responses/BodyTooLarge" }
        "415": { $ref: "#/components/responses/UnsupportedEncoding" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "429": { $ref: "#/components/responses/QueueFull" }
        "431": { $ref: "#/components/responses/HeadersTooLarge" }
        "502": { $ref: "#/components/responses/LegacyFailed" }
        "503": { $ref: "#/components/responses/Unavailable" }
        "504": { $ref: "#/components/responses/DeadlineExceeded" }

  /v2/service/order:
    post:
      operationId: placeOrderAtLegacyPath
      summary: The same as /v2/order, for consumers that change only the version in their URL
      description: *place
      parameters: *place-parameters
      requestBody: *order
      responses: *place-responses

  /v2/order/{reference}:
    parameters:
      - &reference
        name: reference
        in: path
        required: true
        description: The order's unique field, percent-encoded. Several fields are joined by `/`, as in `Berlin%2F1001`.
        schema: { type: string, minLength: 1, maxLength: 255 }
        example: PO-1234
    get:
      operationId: getOrder
      summary: See where your order stands
      parameters: &get-parameters
        - name: Prefer
          in: header
          description: "`wait=N` holds the answer for up to N seconds, within the deadline, until the state is final."
          schema: { type: string }
          example: wait=20
        - name: Idempotency-Key
          in: header
          description: The key under which you sent the order. If another payload has since taken its place, you get 409.
          schema: { type: string }
      responses: &get-responses
        "200":
          description: Your order with this reference.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
              examples:
                confirmed:
                  value:
                    reference: PO-1234
                    state: confirmed
                    final: true
                    attempts: 1
                    legacy_id: "1001"
                    answer: { status: 201, body: { id: 1001 } }
                queued: { $ref: "#/components/examples/Queued" }
        "400": { $ref: "#/components/responses/InvalidRequest" }
        "401": { $ref: "#/components/responses/NoClientKey" }
        "404": { $ref: "#/components/responses/NotFound" }
        "405": { $ref: "#/components/responses/MethodNotAllowed" }
        "408": { $ref: "#/components/responses/RequestTimeout" }
        "409": { $ref: "#/components/responses/ReferenceInUse" }
        "431": { $ref: "#/components/responses/HeadersTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: cancelOrder
      summary: Cancel your order
      description: &cancel |
        Cancels a queued, open or confirmed order, with your own client key, and frees its reference for
        a corrected order. It is safe to repeat. If the legacy refuses, you get its answer and the order
        stays confirmed. Under `--no-delete`, only a queued order that was never sent can be cancelled.
      responses: &cancel-responses
        "204":
          description: The order has left no trace at the legacy.
        "202":
          description: The cancellation is durable and under way. Repeat this request, or poll the order.
          headers:
            Location: { $ref: "#/components/headers/Location" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
              example:
                { reference: PO-1234, state: compensating, final: false, attempts: 1, legacy_id: null, answer: null }
        4XX: { $ref: "#/components/responses/Refused" }
        "400": { $ref: "#/components/responses/InvalidRequest" }
        "401": { $ref: "#/components/responses/NoClientKey" }
        "404": { $ref: "#/components/responses/NotFound" }
        "405": { $ref: "#/components/responses/MethodNotAllowed" }
        "408": { $ref: "#/components/responses/RequestTimeout" }
        "431": { $ref: "#/components/responses/HeadersTooLarge" }
        "502": { $ref: "#/components/responses/LegacyFailed" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v2/{resource}:
    parameters:
      - &resource
        name: resource
        in: path
        required: true
        description: The name of a `[resource.NAME]` table in the proxy's settings. Each has its own references and keys.
        schema: { type: string, pattern: "^[a-z][a-z0-9_-]{0,39}$" }
        example: refund
    post:
      operationId: placeOrderOfResource
      summary: The same as /v2/order, for any resource
      description: *place
      parameters: *place-parameters
      requestBody: *order
      responses: *place-responses

  /v2/{resource}/{reference}:
    parameters: [*resource, *reference]
    get:
      operationId: getOrderOfResource
      summary: See where your order of any resource stands
      parameters: *get-parameters
      responses: *get-responses
    delete:
      operationId: cancelOrderOfResource
      summary: Cancel your order of any resource
      description: *cancel
      responses: *cancel-responses

  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process is alive
      security: []
      responses:
        "200":
          description: It is.
          content:
            text/plain: { example: ok }

  /readyz:
    get:
      operationId: getReadiness
      summary: Whether orders should be sent here
      description: An outage of the legacy does not fail it.
      security: []
      responses:
        "200":
          description: The ledger writes, and the proxy is not draining.
          content:
            text/plain: { example: ok }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  securitySchemes:
    apiKey: { type: apiKey, in: header, name: X-Api-Key, description: Your client key at the legacy. }
    bearer: { type: http, scheme: bearer, description: "Your token for the legacy, which the proxy may verify too." }

  headers:
    RetryAfter:
      description: Seconds to wait before you send the same request again.
      required: true
      schema: { type: integer, minimum: 1 }
    Location:
      description: Where to poll the order.
      required: true
      schema: { type: string, pattern: "^/v2/[a-z0-9_-]+/.+" }
    LegacyStatus:
      description: The legacy's own status, where that did not say what it meant and has been replaced.
      schema: { type: integer }
    Replayed:
      description: Present when the answer comes from the ledger. A replay has no `Set-Cookie`.
      schema: { type: string, enum: ["true"] }

  schemas:
    State:
      type: string
      description: |
        | state | meaning |
        | --- | --- |
        | `queued` | Accepted with 202, and waiting for its next attempt. |
        | `pending` | Sent to the legacy, within the deadline. |
        | `in_doubt` | Sent, with no known outcome. You were told to retry. |
        | `unclaimed` | Created after you had stopped waiting. A repeat confirms it; without one it is removed. |
        | `compensating` | Being removed. |
        | `stuck` | Waiting for an operator. |
        | `confirmed` | Final: the order exists. |
        | `rejected` | Final: the legacy refused it. |
        | `compensated` | Final: removed, with no trace. |
        | `not_sent` | Final: the legacy has saved nothing. |
      enum: [queued, pending, in_doubt, unclaimed, compensating, stuck, confirmed, rejected, compensated, not_sent]
    Order:
      type: object
      required: [reference, state, final, attempts, legacy_id, answer]
      properties:
        reference: { type: string }
        resource: { type: string, example: order }
        state: { $ref: "#/components/schemas/State" }
        final: { type: boolean, description: The state changes no more unless you send another request. }
        attempts: { type: integer, minimum: 0 }
        legacy_id: { type: string, nullable: true, description: The legacy's id of a confirmed order. }
        awaits_credential: { $ref: "#/components/schemas/AwaitsCredential" }
        answer:
          type: object
          nullable: true
          description: The legacy's answer, once the state is final.
          required: [status, body]
          properties:
            status: { type: integer, minimum: 200, maximum: 599 }
            body: { description: "The legacy's JSON, or a string if it sent something else." }
    AwaitsCredential:
      type: boolean
      enum: [true]
      description: The legacy refuses your order's credential. It goes on once any request of yours brings another.
    Problem:
      type: object
      required: [type, title, status, code, detail]
      properties:
        type: { type: string, format: uri-reference }
        title: { type: string }
        status: { type: integer, minimum: 400, maximum: 599 }
        code: { type: string, description: What a program should look at. }
        detail: { type: string, minLength: 1, description: "The cause, for a person." }
        state: { $ref: "#/components/schemas/State" }
        legacy_id: { type: string, description: The id of your own order that holds the reference. }
        awaits_credential: { $ref: "#/components/schemas/AwaitsCredential" }

  examples:
    Queued:
      value: { reference: PO-1234, state: queued, final: false, attempts: 0, legacy_id: null, answer: null }

  responses:
    Placed:
      description: |
        The legacy's status, headers and body. The order exists, and every repeat gets this answer. For an
        order that an operator has confirmed by hand, it is 200 and an `Order`, with the legacy's id in `id` too.
      headers:
        Legacy-Status: { $ref: "#/components/headers/LegacyStatus" }
        Order-Recovered:
          description: The legacy's answer was lost. The body is the order as the legacy's lookup shows it.
          schema: { type: string, enum: ["true"] }
        Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
      content:
        "*/*": { example: { id: 1001 } }
    Accepted:
      description: |
        Under `Prefer: respond-async`: the order is durable and the proxy's to place. It does not exist
        yet. Poll `Location`, repeat the request or await a webhook.
      headers:
        Location: { $ref: "#/components/headers/Location" }
        Preference-Applied:
          required: true
          schema: { type: string, pattern: respond-async }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Order" }
          examples:
            queued: { $ref: "#/components/examples/Queued" }
    Refused:
      description: |
        The legacy's own refusal, with its status, headers and body. It may have any 4xx status, also one
        listed here for a problem.
      headers:
        Legacy-Status: { $ref: "#/components/headers/LegacyStatus" }
        Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
      content:
        "*/*": { example: { error: unknown sku } }
    InvalidRequest:
      description: The request, its body, its key or its reference is malformed. Nothing was sent.
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [400] }, code: { enum: [invalid-request] } }
          example:
            type: urn:order-proxy:problem:invalid-request
            title: invalid request
            status: 400
            code: invalid-request
            detail: the order has nothing at /orderRef
    NoClientKey:
      description: |
        The request has no credential (`no-client-key`), its token fails verification (`invalid-token`), or
        its token will rotate and the proxy has not been told how to know its bearer (`rotating-token`).
      headers:
        WWW-Authenticate:
          description: One for each scheme that the proxy can pass on.
          schema: { type: string }
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [401] }, code: { enum: [no-client-key, invalid-token, rotating-token] } }
          example:
            type: urn:order-proxy:problem:no-client-key
            title: no client key
            status: 401
            code: no-client-key
            detail: the request has no client key header
    NotFound:
      description: |
        No order with this reference is known as yours, or there is no such path. It never means that an
        order is gone.
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [404] }, code: { enum: [not-found] } }
          example:
            type: urn:order-proxy:problem:not-found
            title: not found
            status: 404
            code: not-found
            detail: no order with this reference is known as yours
    MethodNotAllowed:
      description: The answer to any method that is not listed for this path, and to a cancellation under `--no-delete`.
      headers:
        Allow: { required: true, schema: { type: string } }
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [405] }, code: { enum: [method-not-allowed] } }
          example:
            type: urn:order-proxy:problem:method-not-allowed
            title: method not allowed
            status: 405
            code: method-not-allowed
            detail: this path takes POST
    RequestTimeout:
      description: The request did not arrive whole in time. Nothing was sent.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [408] }, code: { enum: [request-timeout] } }
          example:
            type: urn:order-proxy:problem:request-timeout
            title: request timeout
            status: 408
            code: request-timeout
            detail: the request did not arrive in time
    ReferenceInUse:
      description: |
        The reference belongs to an order that exists. It is yours with another payload, or yours with an
        answer that is no longer kept, or the lookup found it.
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [409] }, code: { enum: [reference-in-use] } }
          example:
            type: urn:order-proxy:problem:reference-in-use
            title: reference in use
            status: 409
            code: reference-in-use
            detail: your order with this reference exists, with another payload
            state: confirmed
            legacy_id: "1001"
    BodyTooLarge:
      description: The body is over `--max-body`.
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [413] }, code: { enum: [too-large] } }
          example:
            type: urn:order-proxy:problem:too-large
            title: too large
            status: 413
            code: too-large
            detail: the body is over the limit
    UnsupportedEncoding:
      description: The body has a `Content-Encoding`. Send it uncompressed.
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [415] }, code: { enum: [unsupported-encoding] } }
          example:
            type: urn:order-proxy:problem:unsupported-encoding
            title: unsupported encoding
            status: 415
            code: unsupported-encoding
            detail: the body has Content-Encoding gzip; send it uncompressed
    KeyReused:
      description: The `Idempotency-Key` is bound to another payload.
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [422] }, code: { enum: [key-reused] } }
          example:
            type: urn:order-proxy:problem:key-reused
            title: key reused
            status: 422
            code: key-reused
            detail: this Idempotency-Key was used with another payload
    QueueFull:
      description: You have too many queued orders, or the room for consumers that the legacy has yet to accept is full.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [429] }, code: { enum: [queue-full] } }
          example:
            type: urn:order-proxy:problem:queue-full
            title: queue full
            status: 429
            code: queue-full
            detail: too many of your orders are queued
    HeadersTooLarge:
      description: The headers are over 32 KiB.
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [431] }, code: { enum: [too-large] } }
          example:
            type: urn:order-proxy:problem:too-large
            title: too large
            status: 431
            code: too-large
            detail: the headers are over the limit
    LegacyFailed:
      description: |
        The legacy answered 3xx, 408 or 5xx, or with a 2xx that names no order, or the connection was lost.
        Unless a repeat recovers it, whatever a failed order left there is removed.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [502] }, code: { enum: [legacy-failed] } }
          example:
            type: urn:order-proxy:problem:legacy-failed
            title: legacy failed
            status: 502
            code: legacy-failed
            detail: the attempt failed, and whatever it left will be removed
            state: in_doubt
    Unavailable:
      description: |
        `not-sent`: nothing was sent, because of the connection, the breaker, overload, the ledger or a
        shutdown. `order-busy`: an earlier order with this reference is not settled. `needs-attention`: such
        an order is stuck until an operator resolves it. `outcome-unknown`: the ledger is in trouble, and may have
        recorded this acceptance or cancellation, or the order's stored answer could not be read in time.
        With `Legacy-Status`, the body is the legacy's own.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties:
                  status: { enum: [503] }
                  code: { enum: [not-sent, order-busy, needs-attention, outcome-unknown] }
          examples:
            not-sent:
              value:
                type: urn:order-proxy:problem:not-sent
                title: not sent
                status: 503
                code: not-sent
                detail: the legacy keeps failing, so the breaker is open
            order-busy:
              value:
                type: urn:order-proxy:problem:order-busy
                title: order busy
                status: 503
                code: order-busy
                detail: an earlier order with this reference is not settled yet
                state: compensating
            needs-attention:
              value:
                type: urn:order-proxy:problem:needs-attention
                title: needs attention
                status: 503
                code: needs-attention
                detail: an order with this reference is stuck until an operator resolves it
                state: stuck
    DeadlineExceeded:
      description: |
        The deadline passed, and the order may have reached the legacy. A repeat gets its outcome; without
        one it is removed.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties: { status: { enum: [504] }, code: { enum: [deadline-exceeded] } }
          example:
            type: urn:order-proxy:problem:deadline-exceeded
            title: deadline exceeded
            status: 504
            code: deadline-exceeded
            detail: no outcome came from the legacy and reached the ledger in time; send the same request again
            state: in_doubt
