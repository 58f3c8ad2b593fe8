# Alert rules for order-proxy. docs/runbook.md has an entry for each, under its name.
#
# Each rule fires once for a ledger, however many replicas serve it and whatever labels the scrape adds. For that,
# the product with order_proxy_ledger_info (always 1) gives a process's series the id of its ledger.
# `ignoring` names the series' own labels, so that all the labels of the scrape must match.
# A proxy with several resources adds the label `resource`, and a rule about orders then fires for each resource.
groups:
  - name: order-proxy
    rules:
      # Every other rule is silent then.
      - alert: OrderProxyAbsent
        expr: absent(order_proxy_ledger_failures_total)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No order-proxy is scraped, so nobody may be settling its orders"
          runbook: docs/runbook.md#orderproxyabsent

      - alert: OrderProxyTwoLedgers
        expr: count by (legacy) (max by (legacy, ledger) (order_proxy_legacy_info)) > 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} ledgers place orders at {{ $labels.legacy }}, and each may delete the other's"
          runbook: docs/runbook.md#orderproxytwoledgers

      - alert: OrderProxyOrdersStuck
        expr: |
          max by (ledger, resource, trouble) (
            order_proxy_stuck_orders{trouble!="straggler"}
            * ignoring (ledger, resource, trouble) group_left (ledger) order_proxy_ledger_info
          ) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Stuck orders need an operator: {{ $value }} as {{ $labels.trouble }}"
          runbook: docs/runbook.md#orderproxyordersstuck

      # The counter keeps it firing for an hour after the order is resolved: the cause is still there.
      - alert: OrderProxySettleTooShort
        expr: |
          max by (ledger, resource, trouble) (
            (order_proxy_stuck_orders{trouble="straggler"} > 0
              or increase(order_proxy_troubles_total{trouble="straggler"}[1h]) > 0)
            * ignoring (ledger, resource, trouble) group_left (ledger) order_proxy_ledger_info
          )
        labels: {severity: critical}
        annotations:
          summary: "A POST may have taken effect after --settle, so ghost orders are possible"
          runbook: docs/runbook.md#orderproxysettletooshort

      # An unanswered POST and an unanswered DELETE take a window each, so three are too many.
      - alert: OrderProxyOrderUnsettled
        expr: |
          max by (ledger, resource, kind) (
            (order_proxy_oldest_unsettled_seconds{kind="active"} > ignoring (kind) group_left 3 * order_proxy_settle_seconds)
            * ignoring (ledger, resource, kind) group_left (ledger) order_proxy_ledger_info
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An order has been unsettled for {{ $value | humanizeDuration }}"
          runbook: docs/runbook.md#orderproxyorderunsettled

      - alert: OrderProxyLedgerDown
        expr: |
          count by (ledger) (
            (order_proxy_ledger_writable == 0)
            * ignoring (ledger) group_left (ledger) order_proxy_ledger_info
          )
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Processes that cannot write their ledger, and take no orders: {{ $value }}"
          runbook: docs/runbook.md#orderproxyledgerdown

      - alert: OrderProxyLedgerFailing
        expr: |
          count by (ledger) (
            (increase(order_proxy_ledger_failures_total[10m]) > 0 or order_proxy_ledger_readable == 0)
            * ignoring (ledger) group_left (ledger) order_proxy_ledger_info
          )
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Processes whose ledger operations fail: {{ $value }}"
          runbook: docs/runbook.md#orderproxyledgerfailing

      # The log is cut back to 64 MiB whenever it starts over, which an open reader prevents.
      - alert: OrderProxyLedgerLogGrowing
        expr: |
          max by (ledger) (
            order_proxy_ledger_log_bytes
            * ignoring (ledger) group_left (ledger) order_proxy_ledger_info
          ) > 256 * 1024 * 1024
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The ledger's log has grown to {{ $value | humanize1024 }}B"
          runbook: docs/runbook.md#orderproxyledgerloggrowing

      # The breaker of a consumer that has stopped sending stays open for a while, and holds nothing back.
      - alert: OrderProxyBreakerOpen
        expr: |
          count by (ledger, resource) (
            (order_proxy_open_breakers > 0 unless order_proxy_held_up_consumers == 0)
            * ignoring (ledger, resource) group_left (ledger) order_proxy_ledger_info
          )
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Processes that hold orders back, because the legacy keeps failing: {{ $value }}"
          runbook: docs/runbook.md#orderproxybreakeropen

      - alert: OrderProxyOrdersHeldUp
        expr: |
          max by (ledger, resource) (
            (order_proxy_held_up_consumers unless order_proxy_paused == 1)
            * ignoring (ledger, resource) group_left (ledger) order_proxy_ledger_info
          ) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Consumers whose orders do not reach the legacy: {{ $value }}"
          runbook: docs/runbook.md#orderproxyordersheldup

      - alert: OrderProxyTokenKeysFailing
        expr: |
          count by (ledger) (
            (order_proxy_jwt_keys_failing == 1)
            * ignoring (ledger) group_left (ledger) order_proxy_ledger_info
          )
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Processes that cannot read the keys that verify tokens: {{ $value }}"
          runbook: docs/runbook.md#orderproxytokenkeysfailing

      - alert: OrderProxyPaused
        expr: |
          max by (ledger, resource) (
            order_proxy_paused
            * ignoring (ledger, resource) group_left (ledger) order_proxy_ledger_info
          ) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Calls to the legacy have been paused for an hour"
          runbook: docs/runbook.md#orderproxypaused

      - alert: OrderProxyReceiverFailing
        expr: |
          max by (ledger) (
            order_proxy_failing_receivers
            * ignoring (ledger) group_left (ledger) order_proxy_ledger_info
          ) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Consumers whose webhooks keep failing: {{ $value }}"
          runbook: docs/runbook.md#orderproxyreceiverfailing

      - alert: OrderProxyWebhooksFailed
        expr: |
          max by (ledger, delivery) (
            order_proxy_undelivered_webhooks{delivery="failed"}
            * ignoring (ledger, delivery) group_left (ledger) order_proxy_ledger_info
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: "Webhooks have run out of tries: {{ $value }}"
          runbook: docs/runbook.md#orderproxywebhooksfailed
