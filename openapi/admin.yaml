openapi: 3.0.3
info:
  title: order-proxy admin API
  version: "1"
  description: |
    Ledger queries, the way out of `stuck`, and metrics, served on `--admin-listen`. No answer holds an
    order's headers, its body or the legacy's answer. Times are RFC 3339 in UTC. Ids are strings, since they
    do not fit a double. A parameter that is unknown, empty or given twice is an error.
servers:
  - url: http://127.0.0.1:9090
security:
  - token: []
  - tokenHeader: []
  - {}

paths:
  /api/status:
    get:
      operationId: getStatus
      summary: What needs attention now
      responses:
        "200":
          description: The ledger's gauges, and the state of the process that answered.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/orders:
    get:
      operationId: listOrders
      summary: The orders that meet a filter, newest first
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/trouble"
        - $ref: "#/components/parameters/resource"
        - $ref: "#/components/parameters/consumer"
        - $ref: "#/components/parameters/batch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/reference"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/part"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/legacy-id"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/before"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Page"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/orders.csv:
    get:
      operationId: exportOrders
      summary: The same as CSV, as `ledger list --format csv` prints it
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/trouble"
        - $ref: "#/components/parameters/resource"
        - $ref: "#/components/parameters/consumer"
        - $ref: "#/components/parameters/batch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/reference"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/part"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/legacy-id"
        - $ref: "#/components/parameters/format"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 5000, default: 50}}
        - $ref: "#/components/parameters/before"
      responses:
        "200":
          description: One page. Only the first has the header row.
          headers:
            Next: {description: "The `before` of the next page, if there is one.", schema: {type: string}}
          content:
            text/csv:
              schema: {type: string}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/counts:
    get:
      operationId: countOrders
      summary: How many orders meet a filter
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/trouble"
        - $ref: "#/components/parameters/resource"
        - $ref: "#/components/parameters/consumer"
        - $ref: "#/components/parameters/batch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/reference"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/part"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/legacy-id"
      responses:
        "200":
          description: Imports and tombstones count too, as in a list.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Counts"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/batches:
    get:
      operationId: listBatches
      summary: Batches with their counts, the latest first
      description: The times are those at which a batch started.
      parameters:
        - {name: part, in: query, description: "Whose name holds this, in any letter case.", schema: {type: string}}
        - $ref: "#/components/parameters/batch"
        - $ref: "#/components/parameters/resource"
        - $ref: "#/components/parameters/consumer"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/skip"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Batches"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/batches/failures:
    get:
      operationId: listFailures
      summary: The orders of a batch that failed or are stuck, by reference
      parameters:
        - {name: batch, in: query, required: true, schema: {type: string}}
        - {name: consumer, in: query, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/resource"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/skip"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Failures"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/batches/failures.csv:
    get:
      operationId: exportFailures
      summary: The same as CSV, as `ledger batches --failures --format csv` prints it
      parameters:
        - {name: batch, in: query, required: true, schema: {type: string}}
        - {name: consumer, in: query, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/resource"
        - $ref: "#/components/parameters/format"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 5000, default: 50}}
        - $ref: "#/components/parameters/skip"
      responses:
        "200":
          description: One page. Only the first has the header row.
          headers:
            Next: {description: "The `skip` of the next page, if there is one.", schema: {type: string}}
          content:
            text/csv:
              schema: {type: string}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/refusals:
    get:
      operationId: listRefusals
      summary: The requests that the proxy refused without sending them to the legacy
      parameters:
        - $ref: "#/components/parameters/reference"
        - $ref: "#/components/parameters/part"
        - $ref: "#/components/parameters/resource"
      responses:
        "200":
          description: The latest 50, and how many there are.
          content:
            application/json:
              schema:
                type: object
                required: [refusals, total]
                properties:
                  refusals: {type: array, items: {$ref: "#/components/schemas/Refusal"}}
                  total: {type: integer}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/consumers:
    get:
      operationId: findConsumers
      summary: The consumers that have an order, by a part of their name
      parameters:
        - {name: part, in: query, required: true, description: In any letter case., schema: {type: string}}
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: The first names, and how many there are.
          content:
            application/json:
              schema:
                type: object
                required: [consumers, total]
                properties:
                  consumers: {type: array, items: {type: string}}
                  total: {type: integer}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/timelines:
    get:
      operationId: getTimelines
      summary: Everything that happened under one reference
      parameters:
        - name: reference
          in: query
          required: true
          description: In any letter case.
          schema: {type: string}
        - $ref: "#/components/parameters/resource"
      responses:
        "200":
          description: Each consumer's order, oldest first. An unknown reference has none.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Timelines"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/stats:
    get:
      operationId: getStats
      summary: Outcomes, time-outs and the legacy's latency
      description: A range of whole minutes is read from ready sums. Any other criterion reads each match.
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/trouble"
        - $ref: "#/components/parameters/resource"
        - $ref: "#/components/parameters/consumer"
        - $ref: "#/components/parameters/batch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/reference"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/part"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/legacy-id"
      responses:
        "200":
          description: Of the orders that meet the filter.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stats"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/orders/{id}/resolve:
    post:
      operationId: resolveOrder
      summary: Give a verdict on a stuck order, or say that a confirmed one is gone
      parameters:
        - {name: id, in: path, required: true, description: The order's `id`., schema: {type: string}}
      requestBody: {$ref: "#/components/requestBodies/Resolution"}
      responses:
        "200":
          description: The verdict is durable, and the proxy acts on it within seconds.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Refused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/resolve:
    post:
      operationId: resolvePage
      summary: Give one verdict on a page of stuck orders
      description: |
        At least one criterion is required, and `resource` too if there are several. The verdict cannot be `exists`.
        A page ends early once its lookups have taken 2 s, so go on until `next` is null.
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/trouble"
        - $ref: "#/components/parameters/resource"
        - $ref: "#/components/parameters/consumer"
        - $ref: "#/components/parameters/batch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/reference"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/part"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/legacy-id"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/before"
      requestBody: {$ref: "#/components/requestBodies/Resolution"}
      responses:
        "200":
          description: Each order as it is now. One that was refused says why, and the others stand.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ResolvedPage"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/webhooks:
    get:
      operationId: listWebhooks
      summary: Webhooks, the oldest order's first
      parameters:
        - {name: delivery, in: query, schema: {$ref: "#/components/schemas/Delivery"}}
        - $ref: "#/components/parameters/resource"
        - $ref: "#/components/parameters/consumer"
        - $ref: "#/components/parameters/limit"
        - {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [webhooks, counts, next]
                properties:
                  counts:
                    type: array
                    description: Each consumer's webhooks that no receiver has taken, whatever `delivery` and `consumer` are.
                    items:
                      type: object
                      required: [consumer, waiting, failed]
                      properties:
                        consumer: {type: string}
                        waiting: {type: integer}
                        failed: {type: integer}
                  webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}
                  next: {type: string, nullable: true}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/orders/{id}/webhooks/{webhook}/resend:
    post:
      operationId: resendWebhook
      summary: Send a webhook again, under its old id and with all its tries
      parameters:
        - {name: id, in: path, required: true, description: The order's `id`., schema: {type: string}}
        - {name: webhook, in: path, required: true, description: The webhook's `id`., schema: {type: string}}
      responses:
        "200":
          description: It is due, and the proxy sends it within seconds.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Webhook"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/webhooks/resend:
    post:
      operationId: resendWebhooks
      summary: Send every matching webhook again
      parameters:
        - {name: delivery, in: query, required: true, schema: {$ref: "#/components/schemas/Delivery"}}
        - $ref: "#/components/parameters/resource"
        - $ref: "#/components/parameters/consumer"
      requestBody: {$ref: "#/components/requestBodies/Nothing"}
      responses:
        "200":
          description: How many are due now.
          content:
            application/json:
              schema: {type: object, required: [webhooks], properties: {webhooks: {type: integer}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/pause:
    post:
      operationId: pause
      summary: Stop new calls to the legacy, on every replica
      description: Without `resource`, it pauses every resource.
      parameters:
        - $ref: "#/components/parameters/resource"
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [reason], properties: {reason: {$ref: "#/components/schemas/Reason"}}}
      responses:
        "200":
          description: It is paused.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/resume:
    post:
      operationId: resume
      summary: End a pause
      description: If several resources were paused separately, `resource` is required.
      parameters:
        - $ref: "#/components/parameters/resource"
      requestBody: {$ref: "#/components/requestBodies/Nothing"}
      responses:
        "200":
          description: It is not paused.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /metrics:
    get:
      operationId: getMetrics
      summary: Metrics for Prometheus
      security: []
      responses:
        "200":
          description: Also while the ledger is down, without the gauges that come from it.
          content:
            text/plain:
              schema: {type: string}
        "403": {$ref: "#/components/responses/Forbidden"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Required if `ORDER_PROXY_ADMIN_TOKEN` is set, which off loopback it must be.
    tokenHeader:
      type: apiKey
      in: header
      name: X-Admin-Token
      description: The same token, where a proxy in front needs `Authorization` for itself.

  parameters:
    format:
      name: format
      in: query
      description: "As `--format`. With `spreadsheet`, text such as `000123` gets an apostrophe in front, so that it stays text."
      schema: {type: string, enum: [csv, spreadsheet], default: csv}
    state:
      name: state
      in: query
      description: "In one of these states, with commas between. `waiting`, `active`, `settled` and `unsettled` are groups."
      schema: {type: string}
    trouble:
      name: trouble
      in: query
      description: "Stuck for this reason."
      schema: {$ref: "#/components/schemas/Trouble"}
    resource:
      name: resource
      in: query
      description: "Of this resource."
      schema: {type: string}
    consumer:
      name: consumer
      in: query
      description: "Of this consumer."
      schema: {type: string}
    batch:
      name: batch
      in: query
      description: "Sent with this `Batch-Id`, in its latest attempt or any other request."
      schema: {type: string}
    since:
      name: since
      in: query
      description: "First seen then or later: `2025-03-31`, `2025-03-31T22:00+02:00`, or `12h` for 12 hours ago."
      schema: {type: string}
    until:
      name: until
      in: query
      description: "First seen before then. A time without an offset is UTC."
      schema: {type: string}
    reference:
      name: reference
      in: query
      description: "With this reference, in any letter case."
      schema: {type: string}
    prefix:
      name: prefix
      in: query
      description: "Whose reference starts with this, in any letter case."
      schema: {type: string}
    part:
      name: part
      in: query
      description: "Whose reference holds this anywhere, in any letter case."
      schema: {type: string}
    key:
      name: key
      in: query
      description: "Sent with this `Idempotency-Key`."
      schema: {type: string}
    legacy-id:
      name: legacy-id
      in: query
      description: "Has this id at the legacy, or had it before it was removed."
      schema: {type: string}
    before:
      name: before
      in: query
      description: "The `next` or `previous` of another page."
      schema: {type: string}
    skip:
      name: skip
      in: query
      description: "How many to leave out: the `next` of the page before."
      schema: {type: string}
    limit:
      name: limit
      in: query
      schema: {type: integer, minimum: 1, maximum: 200, default: 50}

  requestBodies:
    Nothing:
      required: true
      content:
        application/json:
          schema: {type: object, additionalProperties: false}
    Resolution:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [verdict, reason]
            properties:
              verdict:
                type: string
                enum: [retry, gone, exists]
                description: Send the DELETE; the attempt left no order at the legacy; or it is there and stays.
              reason: {$ref: "#/components/schemas/Reason"}
              legacy_id: {type: string, description: "With `exists`, and with no other verdict."}
              version:
                type: string
                description: The order's, as you saw it. If it has another, the verdict is refused. A confirmed order needs it.
              seen_at: {type: string, description: "The `at` of a count. An order that has changed since is refused."}
              unchecked:
                type: boolean
                description: >-
                  Do not check the verdict against the legacy's lookup. Without this, a verdict is refused if the
                  lookup contradicts it, or cannot be asked.
          example: {verdict: gone, reason: Not in the legacy's order list}

  responses:
    InvalidRequest:
      description: "`invalid-request`: `detail` names the parameter or member at fault."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    NoToken:
      description: "`no-token`: the token is missing or wrong."
      headers:
        WWW-Authenticate: {required: true, schema: {type: string}}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Forbidden:
      description: |
        `foreign-origin`: no token is set, and `Host` is not loopback or `Origin` is another.
        `read-only`: the token may not POST.
        `no-token`: the token in `X-Admin-Token` is wrong.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    NotFound:
      description: "`not-found`: nothing has this id."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Refused:
      description: "`refused`: the rules do not allow it, and nothing has changed."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    TooLarge:
      description: "`too-large`: over 4 KiB of URL, 32 KiB of headers or 16 KiB of body."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unavailable:
      description: "`unavailable`: the ledger failed, or too many requests wait for it."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    State:
      type: string
      enum: [queued, pending, in_doubt, unclaimed, compensating, stuck, confirmed, rejected, compensated, not_sent]
    Trouble:
      type: string
      enum: [other_order, held, not_imported, restored, route_changed, unauthorized, refused, not_found,
        hidden_from_service, no_id, straggler, not_addressable, not_identified, not_deleted, replayed, missing,
        cannot_delete, not_understood, doubled]
    Reason: {type: string, minLength: 1, maxLength: 1000, description: Goes into the audit trail.}
    Changed:
      type: object
      required: [changed]
      properties:
        changed: {type: boolean, description: False if it was so already.}
    Time: {type: string, format: date-time}
    Next: {type: string, nullable: true, description: "The `before` of the next page, if there is one."}
    ByState:
      type: object
      description: Orders by `State`. Every state is there.
      additionalProperties: {type: integer}

    Order:
      type: object
      required: [id, reference, consumer, state, attempts, legacy_id, batch, created_at, updated_at, tombstone,
        trouble, why, what_to_do, phase, version, awaits_credential, resource]
      properties:
        id: {type: string, pattern: "^[0-9]+$"}
        reference: {type: string}
        consumer: {type: string, nullable: true, description: Null for an imported reference.}
        state: {$ref: "#/components/schemas/State"}
        phase: {type: string, enum: [waiting, active, settled], description: The group that its state is in.}
        version: {type: string, description: Differs whenever anything has happened to the order.}
        attempts: {type: integer}
        legacy_id: {type: string, nullable: true, description: Null once the order is removed.}
        batch: {type: string, nullable: true}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        tombstone: {type: boolean, description: "Confirmed, but its answer is not kept."}
        trouble: {type: string, nullable: true, description: "A `Trouble`, while the order is stuck."}
        why: {type: string, nullable: true, description: The trouble in words.}
        what_to_do: {type: string, nullable: true}
        awaits_credential: {type: boolean, description: It goes on once its consumer brings another credential.}
        resource: {$ref: "#/components/schemas/Resource"}

    Page:
      type: object
      required: [orders, next, previous]
      properties:
        orders: {type: array, items: {$ref: "#/components/schemas/Order"}}
        next: {$ref: "#/components/schemas/Next"}
        previous: {type: string, nullable: true, description: "The `before` of the page of newer orders, if any."}

    Counts:
      type: object
      required: [at, since, until, orders, states]
      properties:
        since: {type: string, format: date-time, nullable: true, description: "The filter's, with an age made a time."}
        until: {type: string, format: date-time, nullable: true}
        at: {$ref: "#/components/schemas/Time"}
        orders: {type: integer}
        states: {$ref: "#/components/schemas/ByState"}

    Batches:
      type: object
      required: [batches, total, next]
      properties:
        total: {type: integer, description: On all pages.}
        next: {type: string, nullable: true, description: "The `skip` of the next page, if there is one."}
        batches:
          type: array
          items:
            type: object
            description: Its orders count as they ended for this batch, whatever a later one made of them.
            required: [batch, consumer, started_at, duration_ms, orders, confirmed, failed, under_way, replayed, states,
              resource]
            properties:
              batch: {type: string}
              consumer: {type: string}
              started_at: {$ref: "#/components/schemas/Time"}
              duration_ms: {type: integer, description: From its first request to its last outcome so far.}
              orders: {type: integer}
              confirmed: {type: integer}
              failed: {type: integer, description: "Rejected, removed, not sent or stuck."}
              under_way: {type: integer}
              replayed: {type: integer, description: Orders that another batch had sent before.}
              resource: {$ref: "#/components/schemas/Resource"}
              states: {$ref: "#/components/schemas/ByState"}

    Failures:
      type: object
      required: [failures, next]
      properties:
        next: {type: string, nullable: true, description: "The `skip` of the next page, if there is one."}
        failures:
          type: array
          items:
            type: object
            required: [reference, consumer, state, state_now, status, cause, reason, resource]
            properties:
              reference: {type: string}
              consumer: {type: string}
              state: {$ref: "#/components/schemas/State"}
              state_now: {type: string, nullable: true, description: "A `State`, or null if the batch met no order."}
              resource: {$ref: "#/components/schemas/Resource"}
              status: {type: integer, nullable: true, description: "Of the proxy's refusal, or of the legacy's last answer to the order."}
              cause: {type: string, nullable: true, description: "The `code` of that refusal, or the `meaning` of that answer."}
              reason: {type: string, description: "Why it failed, in words."}

    Refusal:
      type: object
      description: Repeats of a request share one entry, which tells of the latest.
      required: [reference, consumer, batch, status, cause, detail, times, last_at, summary, resource]
      properties:
        reference: {type: string, description: "It may be malformed, cut short or empty."}
        consumer: {type: string}
        batch: {type: string, nullable: true}
        status: {type: integer}
        cause: {type: string, description: The `code` of the answer.}
        detail: {type: string}
        times: {type: integer}
        last_at: {$ref: "#/components/schemas/Time"}
        summary: {type: string, description: The same in words.}
        resource: {$ref: "#/components/schemas/Resource"}

    Outage:
      type: object
      description: |
        A time in which calls to the legacy kept failing, on any replica. In statistics, `waited` has the orders that
        it held up, by the state that they have now.
      required: [call, cause, failed_calls, started_at, last_failure_at, ended_at, summary, resource]
      properties:
        call: {type: string, enum: [POST, GET, DELETE], description: "What failed. `GET` is the lookup."}
        cause: {type: string, description: Of the latest failure.}
        failed_calls: {type: integer}
        started_at: {$ref: "#/components/schemas/Time"}
        last_failure_at: {$ref: "#/components/schemas/Time"}
        ended_at: {type: string, format: date-time, nullable: true}
        summary: {type: string, description: The same in words.}
        resource: {$ref: "#/components/schemas/Resource"}
        waited: {$ref: "#/components/schemas/ByState"}

    ResolvedPage:
      type: object
      required: [orders, gave_up, next]
      properties:
        gave_up: {type: boolean, description: "Three lookups in a row failed, and the rest of the page was refused."}
        orders:
          type: array
          items:
            allOf:
              - $ref: "#/components/schemas/Order"
              - type: object
                required: [refusal]
                properties:
                  refusal: {type: string, nullable: true}
        next: {$ref: "#/components/schemas/Next"}

    Timelines:
      type: object
      required: [orders]
      properties:
        orders:
          type: array
          items:
            allOf:
              - $ref: "#/components/schemas/Order"
              - type: object
                required: [summary, has_error_texts, objections, open_calls, purged_ids, events, webhooks]
                properties:
                  summary: {type: string, description: "Whether the order exists, and what its consumer was told."}
                  has_error_texts: {type: boolean, description: "`ledger show --unseal` has more to tell."}
                  objections:
                    type: object
                    description: For each verdict, why it would be refused now, or null.
                    additionalProperties: {type: string, nullable: true}
                  open_calls:
                    type: array
                    description: The calls that may still take effect.
                    items: {type: string, enum: [POST, DELETE]}
                  purged_ids:
                    type: array
                    description: The legacy's ids of what earlier attempts made, and is gone.
                    items: {type: string}
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}

    Resource: {type: string, description: "The name of a `[resource.NAME]` table, or `order` without any.", example: order}

    Delivery: {type: string, enum: [waiting, delivered, failed]}
    Webhook:
      type: object
      required: [id, at, reference, type, consumer, delivery, tries, result, updated_at, due_at, resource]
      properties:
        id: {type: string, description: Its `webhook-id` header.}
        at: {$ref: "#/components/schemas/Time"}
        reference: {type: string}
        type: {type: string, example: order.confirmed}
        consumer: {type: string}
        delivery: {$ref: "#/components/schemas/Delivery"}
        tries: {type: integer}
        result: {type: string, nullable: true, description: Of the last try.}
        updated_at: {$ref: "#/components/schemas/Time"}
        due_at: {type: string, format: date-time, nullable: true, description: The next try.}
        resource: {$ref: "#/components/schemas/Resource"}

    Event:
      type: object
      required: [number, at, attempt, what, call, status, took_ms, state, legacy_id, request_id, detail,
        meaning, leaves_open, operator, call_serial, summary]
      properties:
        summary: {type: string, description: "What happened, in words."}
        call_serial: {type: integer, nullable: true, description: The same in all events of one POST or DELETE.}
        number: {type: integer, minimum: 1}
        at: {$ref: "#/components/schemas/Time"}
        attempt: {type: integer}
        what:
          type: string
          enum: [accepted, sent, answered, unanswered, unsent, overdue, closed, claimed, lapsed, cancelled, purged,
            gave_up, withdrawn, stuck, borrowed, resolved, imported, restored, recovered, erased]
        call: {type: string, nullable: true, enum: [POST, GET, DELETE, null]}
        status: {type: integer, nullable: true, description: The legacy's.}
        took_ms: {type: integer, nullable: true}
        state: {$ref: "#/components/schemas/State"}
        legacy_id: {type: string, nullable: true}
        request_id: {type: string, nullable: true}
        detail: {type: string, nullable: true}
        meaning:
          type: string
          nullable: true
          description: What the result of the call said about the order. With `purged`, `absent` says that nothing was deleted.
          enum: [created, accepted, rejected, duplicate, no_route, found, other, forbidden, deleted, refused, absent,
            unauthorized, later, failed, unknown, unsent, null]
        operator: {type: string, nullable: true, description: "Who gave the verdict, or imported or erased."}
        leaves_open: {type: boolean, description: "After this result, the POST or DELETE could still take effect."}

    Stats:
      type: object
      required: [orders, states, posts, overdue, timeout_rate, unanswered, recovered, purged, post_latency,
        replayed, turned_away, delete_latency, suggested_settle_ms, period_ms, over_time, unanswered_posts, outages]
      properties:
        orders: {type: integer}
        states: {$ref: "#/components/schemas/ByState"}
        replayed: {type: integer, description: "Of a batch: the orders that another had sent before."}
        turned_away:
          type: integer
          description: Requests that got `not-sent` or `queue-full`. Counted only for a filter of times alone.
        posts: {type: integer}
        overdue: {type: integer, description: POSTs that outlasted the deadline.}
        timeout_rate: {type: number, description: "`overdue` as a share of `posts`."}
        unanswered: {type: integer, description: "Calls with no answer, or with one that may be a gateway's."}
        recovered: {type: integer, description: Orders that a lookup found after their answer was lost.}
        purged: {type: integer, description: "Attempts that a DELETE removed, whatever became of the order afterwards."}
        unanswered_posts:
          type: integer
          description: POSTs that `post_latency` lacks, since the legacy itself has not answered them. Those that are open within their deadline do not count.
        outages:
          type: array
          description: The latest 20. Given only for a filter of times and resource alone.
          items: {$ref: "#/components/schemas/Outage"}
        post_latency: {$ref: "#/components/schemas/Latency"}
        delete_latency: {$ref: "#/components/schemas/Latency"}
        suggested_settle_ms: {type: integer, nullable: true}
        period_ms: {type: integer}
        over_time:
          type: array
          description: Orders by the period in which they were first seen, and the state that they have now.
          items:
            type: object
            required: [start, states]
            properties:
              start: {$ref: "#/components/schemas/Time"}
              states: {$ref: "#/components/schemas/ByState"}

    Latency:
      type: object
      description: Late answers count too. Each time is rounded up to a step of the histogram.
      required: [answers, p50_ms, p90_ms, p99_ms, max_ms, histogram]
      properties:
        answers: {type: integer}
        p50_ms: {type: integer, nullable: true}
        p90_ms: {type: integer, nullable: true}
        p99_ms: {type: integer, nullable: true}
        max_ms: {type: integer, nullable: true}
        histogram:
          type: array
          description: The steps that have answers. An answer counts in one step only.
          items:
            type: object
            required: [above_ms, within_ms, answers]
            properties:
              above_ms: {type: integer}
              within_ms: {type: integer}
              answers: {type: integer}

    Status:
      type: object
      required: [now, operator, read_only, ledger, ledger_writable, open_breakers, deadline_ms, settle_ms, resources]
      properties:
        now: {$ref: "#/components/schemas/Time"}
        operator: {type: string, description: "The name of the request's token, or `local` without tokens."}
        read_only: {type: boolean}
        ledger:
          type: object
          required: [stuck, active, backlog, webhooks_waiting, webhooks_failed, oldest_active, oldest_stuck,
            oldest_queued, awaits_import, pause, holdups, outages, awaited_credentials, failing_receivers, resources]
          properties:
            stuck: &stuck
              type: object
              description: Stuck orders by `Trouble`. Every trouble is there.
              additionalProperties: {type: integer}
            active: {type: integer, description: "Pending, in doubt, unclaimed or compensating."}
            backlog: {type: integer, description: Accepted with 202 and not yet settled.}
            webhooks_waiting: {type: integer}
            webhooks_failed: {type: integer}
            oldest_active: {type: string, format: date-time, nullable: true}
            oldest_stuck: {type: string, format: date-time, nullable: true}
            oldest_queued: {type: string, format: date-time, nullable: true}
            awaits_import: {type: boolean, description: From a restore until `ledger import`.}
            pause: &pause
              type: object
              description: For all resources together, the pause of the first that is paused.
              nullable: true
              required: [since, operator, reason]
              properties:
                since: {$ref: "#/components/schemas/Time"}
                operator: {type: string}
                reason: {type: string}
            resources:
              type: array
              description: The same for each resource that is served, or that has an unsettled order.
              items:
                type: object
                required: [name, stuck, active, backlog, oldest_active, oldest_stuck, oldest_queued, awaits_import, pause]
                properties:
                  name: {$ref: "#/components/schemas/Resource"}
                  stuck: *stuck
                  active: {type: integer}
                  backlog: {type: integer}
                  oldest_active: {type: string, format: date-time, nullable: true}
                  oldest_stuck: {type: string, format: date-time, nullable: true}
                  oldest_queued: {type: string, format: date-time, nullable: true}
                  awaits_import: {type: boolean}
                  pause: *pause
            outages: {type: array, description: Those that last now., items: {$ref: "#/components/schemas/Outage"}}
            holdups:
              type: array
              description: The consumers whose orders have lately not reached the legacy, on any replica.
              items:
                type: object
                required: [consumer, cause, requests, first_at, last_at, resource]
                properties:
                  consumer: {type: string, nullable: true, description: Null for the breaker that all share.}
                  cause: {type: string}
                  requests: {type: integer, description: That were turned away.}
                  first_at: {$ref: "#/components/schemas/Time"}
                  last_at: {$ref: "#/components/schemas/Time"}
                  resource: {$ref: "#/components/schemas/Resource"}
            awaited_credentials:
              type: array
              description: The consumers whose orders wait for their next credential.
              items:
                type: object
                required: [consumer, orders, resource]
                properties:
                  resource: {$ref: "#/components/schemas/Resource"}
                  consumer: {type: string}
                  orders: {type: integer}
            failing_receivers:
              type: array
              description: The consumers whose webhooks wait because the last try failed.
              items:
                type: object
                required: [consumer, failure, gone, since, waiting]
                properties:
                  consumer: {type: string}
                  failure: {type: string}
                  gone: {type: boolean, description: "It answered 410, and gets no try until a resend or a reload."}
                  since: {$ref: "#/components/schemas/Time"}
                  waiting: {type: integer}
        ledger_writable: {type: boolean}
        jwt_keys_failure: {type: string, nullable: true, description: "Why this process last failed to read `--jwt-keys`, until it succeeds."}
        open_breakers: {type: integer, description: Of the process that answered.}
        concurrency_limit: {type: integer, description: Orders that this process gives the legacy at once.}
        rate_limit: {type: number, description: "The lowest rate in force, in calls a second; 0 for none."}
        deadline_ms: {type: integer, description: The longest of any resource.}
        settle_ms: {type: integer, description: The longest of any resource.}
        resources:
          type: array
          description: The same for each resource that this process serves.
          items:
            type: object
            required: [name, open_breakers, concurrency_limit, rate_limit, deadline_ms, settle_ms]
            properties:
              name: {$ref: "#/components/schemas/Resource"}
              open_breakers: {type: integer}
              concurrency_limit: {type: integer}
              rate_limit: {type: number}
              deadline_ms: {type: integer}
              settle_ms: {type: integer}

    Problem:
      type: object
      required: [type, title, status, code, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        code:
          type: string
          enum: [invalid-request, no-token, foreign-origin, read-only, not-found, method-not-allowed, refused,
            too-large, unavailable]
        detail: {type: string}
