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
        "403": {$ref: "#/components/responses/ForeignOrigin"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/orders:
    get:
      operationId: listOrders
      summary: The orders that meet a filter, newest first
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/trouble"
        - $ref: "#/components/parameters/consumer"
        - $ref: "#/components/parameters/batch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/reference"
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
        "403": {$ref: "#/components/responses/ForeignOrigin"}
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
      responses:
        "200":
          description: Each consumer's order, oldest first. An unknown reference has none.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Timelines"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/ForeignOrigin"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/stats:
    get:
      operationId: getStats
      summary: Outcomes, time-outs and the legacy's latency
      description: A range of whole minutes is read from ready sums. Any other criterion reads each match.
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/trouble"
        - $ref: "#/components/parameters/consumer"
        - $ref: "#/components/parameters/batch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/reference"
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
        "403": {$ref: "#/components/responses/ForeignOrigin"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/orders/{id}/resolve:
    post:
      operationId: resolveOrder
      summary: Give a verdict on a stuck order
      parameters:
        - {name: id, in: path, required: true, description: The order's `id`., schema: {type: string}}
      requestBody: {$ref: "#/components/requestBodies/Resolution"}
      responses:
        "200":
          description: The verdict is durable, and the service acts on it within seconds.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/ForeignOrigin"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Refused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/resolve:
    post:
      operationId: resolvePage
      summary: Give one verdict on a page of stuck orders
      description: At least one criterion is required. The verdict cannot be `exists`.
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/trouble"
        - $ref: "#/components/parameters/consumer"
        - $ref: "#/components/parameters/batch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/reference"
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
        "403": {$ref: "#/components/responses/ForeignOrigin"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/webhooks:
    get:
      operationId: listWebhooks
      summary: Webhooks, the oldest order's first
      parameters:
        - {name: delivery, in: query, schema: {$ref: "#/components/schemas/Delivery"}}
        - $ref: "#/components/parameters/limit"
        - {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [webhooks, next]
                properties:
                  webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}
                  next: {type: string, nullable: true}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/ForeignOrigin"}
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
          description: It is due, and the service sends it within seconds.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Webhook"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/ForeignOrigin"}
        "404": {$ref: "#/components/responses/NotFound"}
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
        "403": {$ref: "#/components/responses/ForeignOrigin"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Required if `ORDER_PROXY_ADMIN_TOKEN` is set, which off loopback it must be.

  parameters:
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
    consumer:
      name: consumer
      in: query
      description: "Of this consumer."
      schema: {type: string}
    batch:
      name: batch
      in: query
      description: "Sent with this `Batch-Id`."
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
    key:
      name: key
      in: query
      description: "Sent with this `Idempotency-Key`."
      schema: {type: string}
    legacy-id:
      name: legacy-id
      in: query
      description: "Has this id at the legacy, or had it before a purge."
      schema: {type: string}
    before:
      name: before
      in: query
      description: "The `next` of the page before."
      schema: {type: string}
    limit:
      name: limit
      in: query
      schema: {type: integer, minimum: 1, maximum: 200, default: 50}

  requestBodies:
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
              reason: {type: string, minLength: 1, maxLength: 1000, description: Goes into the audit trail.}
              legacy_id: {type: string, description: "With `exists`, and with no other verdict."}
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
    ForeignOrigin:
      description: "`foreign-origin`: no token is set, and `Host` is not loopback or `Origin` is another."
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
        cannot_delete]
    Time: {type: string, format: date-time}
    Next: {type: string, nullable: true, description: "The `before` of the next page, if there is one."}
    ByState:
      type: object
      description: Orders by `State`. Every state is there.
      additionalProperties: {type: integer}

    Order:
      type: object
      required: [id, reference, consumer, state, attempts, legacy_id, batch, created_at, updated_at, tombstone,
        trouble, why, what_to_do, phase]
      properties:
        id: {type: string, pattern: "^[0-9]+$"}
        reference: {type: string}
        consumer: {type: string, nullable: true, description: Null for an imported reference.}
        state: {$ref: "#/components/schemas/State"}
        phase: {type: string, enum: [waiting, active, settled], description: The group that its state is in.}
        attempts: {type: integer}
        legacy_id: {type: string, nullable: true}
        batch: {type: string, nullable: true}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        tombstone: {type: boolean, description: "Confirmed, but its answer is not kept."}
        trouble: {type: string, nullable: true, description: "A `Trouble`, while the order is stuck."}
        why: {type: string, nullable: true, description: The trouble in words.}
        what_to_do: {type: string, nullable: true}

    Page:
      type: object
      required: [orders, next]
      properties:
        orders: {type: array, items: {$ref: "#/components/schemas/Order"}}
        next: {$ref: "#/components/schemas/Next"}

    ResolvedPage:
      type: object
      required: [orders, next]
      properties:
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
                required: [open_calls, purged_ids, events, webhooks]
                properties:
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

    Delivery: {type: string, enum: [waiting, delivered, failed]}
    Webhook:
      type: object
      required: [id, at, reference, type, consumer, delivery, tries, result, updated_at, due_at]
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

    Event:
      type: object
      required: [number, at, attempt, what, call, status, took_ms, state, legacy_id, request_id, detail,
        meaning, leaves_open]
      properties:
        number: {type: integer, minimum: 1}
        at: {$ref: "#/components/schemas/Time"}
        attempt: {type: integer}
        what:
          type: string
          enum: [accepted, sent, answered, unanswered, unsent, overdue, closed, claimed, lapsed, cancelled, purged,
            gave_up, withdrawn, stuck, borrowed, resolved, imported, restored, recovered]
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
          description: What the result of the call said about the order.
          enum: [created, accepted, rejected, duplicate, no_route, found, other, forbidden, deleted, refused, absent,
            unauthorized, later, failed, unknown, unsent, null]
        leaves_open: {type: boolean, description: "After this result, the POST or DELETE could still take effect."}

    Stats:
      type: object
      required: [orders, states, posts, overdue, timeout_rate, unanswered, recovered, purged, post_latency,
        delete_latency, suggested_settle_ms, period_ms, over_time]
      properties:
        orders: {type: integer}
        states: {$ref: "#/components/schemas/ByState"}
        posts: {type: integer}
        overdue: {type: integer, description: POSTs that outlasted the deadline.}
        timeout_rate: {type: number, description: "`overdue` as a share of `posts`."}
        unanswered: {type: integer, description: "Calls with no answer, or with one that may be a gateway's."}
        recovered: {type: integer, description: Orders that a lookup found after their answer was lost.}
        purged: {type: integer, description: "Purges, whatever became of the order afterwards."}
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
            required: [within_ms, answers]
            properties:
              within_ms: {type: integer}
              answers: {type: integer}

    Status:
      type: object
      required: [ledger, ledger_writable, open_breakers, deadline_ms, settle_ms]
      properties:
        ledger:
          type: object
          required: [stuck, active, backlog, webhooks_waiting, webhooks_failed, oldest_active, oldest_stuck,
            oldest_queued, awaits_import]
          properties:
            stuck:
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
        ledger_writable: {type: boolean}
        open_breakers: {type: integer}
        concurrency_limit: {type: integer, description: Orders that this process gives the legacy at once.}
        rate_limit: {type: number, description: "The lowest rate in force, in calls a second; 0 for none."}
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
          enum: [invalid-request, no-token, foreign-origin, not-found, method-not-allowed, refused, too-large,
            unavailable]
        detail: {type: string}
