# For `promtool test rules`; scripts/check-alerts runs it. A series has one value a minute.
rule_files: [alerts.yml]

tests:
  - name: two replicas report the same stuck orders
    interval: 1m
    input_series:
      - &a {series: 'order_proxy_ledger_info{instance="a",ledger="L"}', values: 1x90}
      - series: 'order_proxy_stuck_orders{instance="a",trouble="held"}'
        values: 0 0 2 2 2 0
      - &b {series: 'order_proxy_ledger_info{instance="b",zone="east",ledger="L"}', values: 1x90}
      - series: 'order_proxy_stuck_orders{instance="b",zone="east",trouble="held"}'
        values: 0 0 2 2 2 0
    alert_rule_test:
      - {eval_time: 1m, alertname: OrderProxyOrdersStuck, exp_alerts: []}
      - eval_time: 4m
        alertname: OrderProxyOrdersStuck
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L, trouble: held}
            exp_annotations:
              summary: "Stuck orders need an operator: 2 as held"
              runbook: docs/runbook.md#orderproxyordersstuck
      - {eval_time: 4m, alertname: OrderProxySettleTooShort, exp_alerts: []}
      - {eval_time: 5m, alertname: OrderProxyOrdersStuck, exp_alerts: []}

  - name: each resource has its own alerts
    interval: 1m
    input_series:
      - *a
      - {series: 'order_proxy_stuck_orders{instance="a",resource="order",trouble="held"}', values: 0x90}
      - {series: 'order_proxy_stuck_orders{instance="a",resource="refund",trouble="held"}', values: 3x90}
      - {series: 'order_proxy_paused{instance="a",resource="order"}', values: 1x90}
      - {series: 'order_proxy_paused{instance="a",resource="refund"}', values: 0x90}
      - {series: 'order_proxy_held_up_consumers{instance="a",resource="order"}', values: 1x90}
      - {series: 'order_proxy_held_up_consumers{instance="a",resource="refund"}', values: 2x90}
    alert_rule_test:
      - eval_time: 4m
        alertname: OrderProxyOrdersStuck
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L, resource: refund, trouble: held}
            exp_annotations:
              summary: "Stuck orders need an operator: 3 as held"
              runbook: docs/runbook.md#orderproxyordersstuck
      - eval_time: 15m
        alertname: OrderProxyOrdersHeldUp
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L, resource: refund}
            exp_annotations:
              summary: "Consumers whose orders do not reach the legacy: 2"
              runbook: docs/runbook.md#orderproxyordersheldup

  - name: a straggler that is resolved at once
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_stuck_orders{instance="a",trouble="straggler"}'
        values: 0x90
      - series: 'order_proxy_troubles_total{instance="a",trouble="straggler"}'
        values: 0 0 1x88
    alert_rule_test:
      - {eval_time: 1m, alertname: OrderProxySettleTooShort, exp_alerts: []}
      - eval_time: 30m
        alertname: OrderProxySettleTooShort
        exp_alerts:
          - exp_labels: {severity: critical, ledger: L, trouble: straggler}
            exp_annotations:
              summary: "A POST may have taken effect after --settle, so ghost orders are possible"
              runbook: docs/runbook.md#orderproxysettletooshort
      - {eval_time: 70m, alertname: OrderProxySettleTooShort, exp_alerts: []}

  - name: a straggler from before a restart
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_stuck_orders{instance="a",trouble="straggler"}'
        values: 1x5
      - series: 'order_proxy_troubles_total{instance="a",trouble="straggler"}'
        values: 0x5
    alert_rule_test:
      - eval_time: 3m
        alertname: OrderProxySettleTooShort
        exp_alerts:
          - exp_labels: {severity: critical, ledger: L, trouble: straggler}
            exp_annotations:
              summary: "A POST may have taken effect after --settle, so ghost orders are possible"
              runbook: docs/runbook.md#orderproxysettletooshort
      - {eval_time: 3m, alertname: OrderProxyOrdersStuck, exp_alerts: []}

  - name: a DELETE that never works, beside an old queue
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_settle_seconds{instance="a"}'
        values: 300x30
      - series: 'order_proxy_oldest_unsettled_seconds{instance="a",kind="active"}'
        values: 0+60x30
      - series: 'order_proxy_oldest_unsettled_seconds{instance="a",kind="queued"}'
        values: 7200+60x30
    alert_rule_test:
      - {eval_time: 15m, alertname: OrderProxyOrderUnsettled, exp_alerts: []}
      - eval_time: 25m
        alertname: OrderProxyOrderUnsettled
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L, kind: active}
            exp_annotations:
              summary: "An order has been unsettled for 25m 0s"
              runbook: docs/runbook.md#orderproxyorderunsettled

  - name: an issuer whose keys cannot be fetched
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_jwt_keys_failing{instance="a"}'
        values: 0 1 0 1 1 1 1 0
    alert_rule_test:
      - {eval_time: 3m, alertname: OrderProxyTokenKeysFailing, exp_alerts: []}
      - eval_time: 6m
        alertname: OrderProxyTokenKeysFailing
        exp_alerts:
          - exp_labels: {severity: critical, ledger: L}
            exp_annotations:
              summary: "Processes that cannot read the keys that verify tokens: 1"
              runbook: docs/runbook.md#orderproxytokenkeysfailing
      - {eval_time: 7m, alertname: OrderProxyTokenKeysFailing, exp_alerts: []}

  - name: a full disk under two replicas
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_ledger_writable{instance="a"}'
        values: 1 1 0 0 0 0 1x20
      - series: 'order_proxy_ledger_failures_total{instance="a"}'
        values: 0 0 5 9 14 20 20x20
      - *b
      - series: 'order_proxy_ledger_writable{instance="b",zone="east"}'
        values: 1 1 0 0 0 0 1x20
    alert_rule_test:
      - {eval_time: 1m, alertname: OrderProxyLedgerDown, exp_alerts: []}
      - {eval_time: 1m, alertname: OrderProxyLedgerFailing, exp_alerts: []}
      - eval_time: 4m
        alertname: OrderProxyLedgerDown
        exp_alerts:
          - exp_labels: {severity: critical, ledger: L}
            exp_annotations:
              summary: "Processes that cannot write their ledger, and take no orders: 2"
              runbook: docs/runbook.md#orderproxyledgerdown
      - {eval_time: 7m, alertname: OrderProxyLedgerDown, exp_alerts: []}
      - eval_time: 7m
        alertname: OrderProxyLedgerFailing
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L}
            exp_annotations:
              summary: "Processes whose ledger operations fail: 1"
              runbook: docs/runbook.md#orderproxyledgerfailing
      - {eval_time: 20m, alertname: OrderProxyLedgerFailing, exp_alerts: []}

  - name: a ledger that cannot be read, which blinds the rules on orders
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_ledger_readable{instance="a"}'
        values: 1 0 1 0x5
    alert_rule_test:
      - {eval_time: 2m, alertname: OrderProxyLedgerFailing, exp_alerts: []}
      - eval_time: 6m
        alertname: OrderProxyLedgerFailing
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L}
            exp_annotations:
              summary: "Processes whose ledger operations fail: 1"
              runbook: docs/runbook.md#orderproxyledgerfailing

  - name: a blip at the legacy, then an outage
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_open_breakers{instance="a"}'
        values: 0 1 0 1x5
    alert_rule_test:
      - {eval_time: 1m, alertname: OrderProxyBreakerOpen, exp_alerts: []}
      - eval_time: 6m
        alertname: OrderProxyBreakerOpen
        exp_alerts:
          - exp_labels: {severity: critical, ledger: L}
            exp_annotations:
              summary: "Processes that hold orders back, because the legacy keeps failing: 1"
              runbook: docs/runbook.md#orderproxybreakeropen

  - name: the breaker of a consumer that has stopped sending
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_open_breakers{instance="a"}'
        values: 1x10
      - series: 'order_proxy_held_up_consumers{instance="a"}'
        values: 1 0x9
    alert_rule_test:
      - {eval_time: 6m, alertname: OrderProxyBreakerOpen, exp_alerts: []}

  - name: orders that are held up, and then a pause that is forgotten
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_held_up_consumers{instance="a"}'
        values: 2x90
      - series: 'order_proxy_paused{instance="a"}'
        values: 0x15 1x75
    alert_rule_test:
      - eval_time: 12m
        alertname: OrderProxyOrdersHeldUp
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L}
            exp_annotations:
              summary: "Consumers whose orders do not reach the legacy: 2"
              runbook: docs/runbook.md#orderproxyordersheldup
      - {eval_time: 40m, alertname: OrderProxyOrdersHeldUp, exp_alerts: []}
      - {eval_time: 40m, alertname: OrderProxyPaused, exp_alerts: []}
      - eval_time: 80m
        alertname: OrderProxyPaused
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L}
            exp_annotations:
              summary: "Calls to the legacy have been paused for an hour"
              runbook: docs/runbook.md#orderproxypaused

  - name: a receiver that fails once, and then for good
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_failing_receivers{instance="a"}'
        values: 1 0 1x15
    alert_rule_test:
      - {eval_time: 10m, alertname: OrderProxyReceiverFailing, exp_alerts: []}
      - eval_time: 13m
        alertname: OrderProxyReceiverFailing
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L}
            exp_annotations:
              summary: "Consumers whose webhooks keep failing: 1"
              runbook: docs/runbook.md#orderproxyreceiverfailing

  - name: webhooks that wait, and then fail
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_undelivered_webhooks{instance="a",delivery="waiting"}'
        values: 3 3 0
      - series: 'order_proxy_undelivered_webhooks{instance="a",delivery="failed"}'
        values: 0 0 3
    alert_rule_test:
      - {eval_time: 1m, alertname: OrderProxyWebhooksFailed, exp_alerts: []}
      - eval_time: 2m
        alertname: OrderProxyWebhooksFailed
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L, delivery: failed}
            exp_annotations:
              summary: "Webhooks have run out of tries: 3"
              runbook: docs/runbook.md#orderproxywebhooksfailed

  - name: a reader keeps the log from starting over
    interval: 1m
    input_series:
      - *a
      - series: 'order_proxy_ledger_log_bytes{instance="a"}'
        values: 67108864x9 536870912x9 67108864
    alert_rule_test:
      - {eval_time: 14m, alertname: OrderProxyLedgerLogGrowing, exp_alerts: []}
      - eval_time: 16m
        alertname: OrderProxyLedgerLogGrowing
        exp_alerts:
          - exp_labels: {severity: warning, ledger: L}
            exp_annotations:
              summary: "The ledger's log has grown to 512MiB"
              runbook: docs/runbook.md#orderproxyledgerloggrowing
      - {eval_time: 20m, alertname: OrderProxyLedgerLogGrowing, exp_alerts: []}

  - name: one replica goes, and then the other
    interval: 1m
    input_series:
      - series: 'order_proxy_ledger_failures_total{instance="a"}'
        values: 0 stale
      - series: 'order_proxy_ledger_failures_total{instance="b"}'
        values: 0x10 stale
    alert_rule_test:
      - {eval_time: 10m, alertname: OrderProxyAbsent, exp_alerts: []}
      - eval_time: 17m
        alertname: OrderProxyAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No order-proxy is scraped, so nobody may be settling its orders"
              runbook: docs/runbook.md#orderproxyabsent

  - name: two replicas of one ledger, then a second ledger before their legacy, and a third elsewhere
    interval: 1m
    input_series:
      - series: 'order_proxy_legacy_info{instance="a",ledger="L",legacy="erp/orders"}'
        values: 1x10
      - series: 'order_proxy_legacy_info{instance="b",zone="east",ledger="L",legacy="erp/orders"}'
        values: 1x10
      - series: 'order_proxy_legacy_info{instance="c",ledger="M",legacy="erp/orders"}'
        values: _x5 1x5
      - series: 'order_proxy_legacy_info{instance="d",ledger="N",legacy="shop/orders"}'
        values: 1x10
    alert_rule_test:
      - {eval_time: 4m, alertname: OrderProxyTwoLedgers, exp_alerts: []}
      - eval_time: 9m
        alertname: OrderProxyTwoLedgers
        exp_alerts:
          - exp_labels: {severity: critical, legacy: erp/orders}
            exp_annotations:
              summary: "2 ledgers place orders at erp/orders, and each may delete the other's"
              runbook: docs/runbook.md#orderproxytwoledgers
