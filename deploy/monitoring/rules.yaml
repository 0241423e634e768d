# Every control replica shows the same figures for an account, so rules take their max.
# `namespace` keeps installations apart, and may be absent.
groups:
  - name: simpoll-recording
    rules:
      - record: namespace:simpoll_servable_qps:sum
        expr: sum by (namespace) (max by (namespace, account) (simpoll_account_servable_qps))

  - name: simpoll-services
    rules:
      - alert: SimpollControlMissing
        expr: |
          max by (namespace) (max_over_time(simpoll_stats_up[1d])) unless max by (namespace) (simpoll_stats_up)
          or on () absent(simpoll_stats_up)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No control replica is serving, so the accounts' alerts are blind.
          runbook_url: docs/runbook.md#simpollcontrolmissing

      - alert: SimpollPostgresUnusable
        expr: max by (namespace) (simpoll_stats_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No control replica can read PostgreSQL.
          runbook_url: docs/runbook.md#simpollpostgresunusable

      - alert: SimpollNoWorkers
        expr: max by (namespace, role) (simpoll_processes_alive) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.role }} has a heartbeat in Redis, so nothing is polled.
          runbook_url: docs/runbook.md#simpollnoworkers

      - alert: SimpollProcessDown
        expr: up{job="simpoll"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."
          runbook_url: docs/runbook.md#simpollprocessdown

      - alert: SimpollLoopPanics
        expr: sum by (namespace, loop) (increase(simpoll_loop_panics_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The loop "{{ $labels.loop }}" panicked and was restarted.
          runbook_url: docs/runbook.md#simpolllooppanics

      # Streams end with an error whenever a replica stops.
      - alert: SimpollAPIErrors
        expr: |
          sum by (namespace) (rate(simpoll_api_calls_total{method!~"Watch.*", code=~"Internal|Unknown|Unavailable|DeadlineExceeded"}[5m]))
          / sum by (namespace) (rate(simpoll_api_calls_total{method!~"Watch.*"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of API calls fail through no fault of the caller.
          runbook_url: docs/runbook.md#simpollapierrors

  - name: simpoll-accounts
    rules:
      # Without workers every account stalls, and SimpollNoWorkers says so once.
      - alert: SimpollAccountStalled
        expr: |
          max by (namespace, account) (simpoll_account_state{state="stalled"})
          unless on (namespace) (max by (namespace, role) (simpoll_processes_alive) == 0)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: A part of simpoll holds up account {{ $labels.account }}.
          runbook_url: docs/runbook.md#simpollaccountstalled

      - alert: SimpollCredentialsRefused
        expr: max by (namespace, account) (simpoll_account_state{state="credentials_refused"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The carrier refuses the credentials of account {{ $labels.account }}.
          runbook_url: docs/runbook.md#simpollcredentialsrefused

      - alert: SimpollCarrierDown
        expr: max by (namespace, account) (simpoll_account_state{state="breaker_open"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Nearly every call of account {{ $labels.account }} fails.
          runbook_url: docs/runbook.md#simpollcarrierdown

      - alert: SimpollCarrierErrors
        expr: |
          sum by (namespace, account) (rate(simpoll_carrier_calls_total{result="failed"}[10m]))
          / sum by (namespace, account) (rate(simpoll_carrier_calls_total[10m])) > 0.2
          unless on (namespace, account) simpoll_account_state{state="breaker_open"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of the calls of account {{ $labels.account }} fail.
          runbook_url: docs/runbook.md#simpollcarriererrors

      # The state comes and goes as the rate recovers and is cut again.
      - alert: SimpollThrottled
        expr: max by (namespace, account) (max_over_time(simpoll_account_state{state="throttled"}[5m]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The carrier keeps throttling account {{ $labels.account }}.
          runbook_url: docs/runbook.md#simpollthrottled

      - alert: SimpollQuotaSpent
        expr: max by (namespace, account) (simpoll_account_state{state="quota_spent"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Account {{ $labels.account }} has no quota left for routine polling.
          runbook_url: docs/runbook.md#simpollquotaspent

      # An account that is held, on purpose or with an alert of its own, has no rate in force.
      - alert: SimpollUrgentWorkLate
        expr: |
          max by (namespace, account, lane) (simpoll_lane_overdue_seconds{lane=~"command|priority"}) > 120
          and on (namespace, account) simpoll_account_rate_in_force > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.lane }} lane of account {{ $labels.account }} is over two minutes late.
          runbook_url: docs/runbook.md#simpollurgentworklate

      - alert: SimpollIntervalsStretched
        expr: |
          max by (namespace, account) (simpoll_account_stretch) > 1.5
          and on (namespace, account) simpoll_account_state{state=~"healthy|throttled"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Cards of account {{ $labels.account }} wait over 1.5 times their interval.
          runbook_url: docs/runbook.md#simpollintervalsstretched

      - alert: SimpollLoadSlow
        expr: max by (namespace, account) (simpoll_account_state{state="loading"})
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Account {{ $labels.account }} is still loading, so its routine polling waits.
          runbook_url: docs/runbook.md#simpollloadslow

      - alert: SimpollJournalLag
        expr: max by (namespace, account) (simpoll_journal_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Results of account {{ $labels.account }} wait over a minute for PostgreSQL.
          runbook_url: docs/runbook.md#simpolljournallag

      # One crash is cured by itself, and wakes nobody.
      - alert: SimpollLeasesExpiring
        expr: max by (namespace, account) (increase(simpoll_leases_expired_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Tasks of account {{ $labels.account }} keep getting lost.
          runbook_url: docs/runbook.md#simpollleasesexpiring
