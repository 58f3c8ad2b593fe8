# Alert rules for order-proxy. docs/runbook.md has an entry for each, under its name.
# Replicas all report the gauges of their shared ledger, so those rules drop `instance` and fire once.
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

      - alert: OrderProxyOrdersStuck
        expr: max without (instance, pod) (order_proxy_stuck_orders{trouble!="straggler"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Stuck orders need an operator: {{ $value }} as {{ $labels.trouble }}"
          runbook: docs/runbook.md#orderproxyordersstuck

      # The counter keeps it firing for an hour after the order is resolved: the cause is still there.
      - alert: OrderProxySettleTooShort
        expr: |
          max without (instance, pod) (order_proxy_stuck_orders{trouble="straggler"}) > 0
          or max without (instance, pod) (increase(order_proxy_troubles_total{trouble="straggler"}[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A POST may have landed after its window, so ghost orders are possible"
          runbook: docs/runbook.md#orderproxysettletooshort

      # An unanswered POST and an unanswered DELETE take a window each, so three are too many.
      - alert: OrderProxyOrderUnsettled
        expr: |
          max without (instance, pod) (order_proxy_oldest_unsettled_seconds{kind="active"})
          > ignoring (kind) group_left max without (instance, pod) (3 * order_proxy_settle_seconds)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An order has been unsettled for {{ $value | humanizeDuration }}"
          runbook: docs/runbook.md#orderproxyorderunsettled

      - alert: OrderProxyLedgerDown
        expr: order_proxy_ledger_writable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its ledger, and takes no orders"
          runbook: docs/runbook.md#orderproxyledgerdown

      - alert: OrderProxyLedgerFailing
        expr: increase(order_proxy_ledger_failures_total[10m]) > 0 or order_proxy_ledger_readable == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Ledger operations fail on {{ $labels.instance }}"
          runbook: docs/runbook.md#orderproxyledgerfailing

      # The log is cut back to 64 MiB whenever it starts over, which an open reader prevents.
      - alert: OrderProxyLedgerLogGrowing
        expr: order_proxy_ledger_log_bytes > 256 * 1024 * 1024
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The ledger's log on {{ $labels.instance }} has grown to {{ $value | humanize1024 }}B"
          runbook: docs/runbook.md#orderproxyledgerloggrowing

      # The breaker of a consumer that has stopped sending stays open for a while, and holds nothing back.
      - alert: OrderProxyBreakerOpen
        expr: order_proxy_open_breakers > 0 unless order_proxy_held_up_consumers == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} holds orders back, because the legacy keeps failing"
          runbook: docs/runbook.md#orderproxybreakeropen

      - alert: OrderProxyOrdersHeldUp
        expr: max without (instance, pod) (order_proxy_held_up_consumers unless order_proxy_paused == 1) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Consumers whose orders do not reach the legacy: {{ $value }}"
          runbook: docs/runbook.md#orderproxyordersheldup

      - alert: OrderProxyTokenKeysFailing
        expr: order_proxy_jwt_keys_failing == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read the keys that verify tokens"
          runbook: docs/runbook.md#orderproxytokenkeysfailing

      - alert: OrderProxyPaused
        expr: max without (instance, pod) (order_proxy_paused) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Calls to the legacy have been paused for an hour"
          runbook: docs/runbook.md#orderproxypaused

      - alert: OrderProxyReceiverFailing
        expr: max without (instance, pod) (order_proxy_failing_receivers) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Consumers whose webhooks keep failing: {{ $value }}"
          runbook: docs/runbook.md#orderproxyreceiverfailing

      - alert: OrderProxyWebhooksFailed
        expr: max without (instance, pod) (order_proxy_undelivered_webhooks{delivery="failed"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "Webhooks have run out of tries: {{ $value }}"
          runbook: docs/runbook.md#orderproxywebhooksfailed
