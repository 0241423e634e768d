# Each case lists every alert that fires, so it also shows that the others stay quiet.
rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: one installation of two loses control
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up{namespace="x"}', values: 1x20}
      - {series: 'simpoll_stats_up{namespace="y"}', values: 1 1 stale}
    promql_expr_test:
      - expr: &firing count without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="SimpollControlMissing", namespace="y"}', value: 1}

  - name: control was never seen
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SimpollControlMissing"}', value: 1}

  - name: one replica loses PostgreSQL, then both
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up{instance="1"}', values: 0x20}
      - {series: 'simpoll_stats_up{instance="2"}', values: 1x9 0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 13m
        exp_samples:
          - {labels: '{alertname="SimpollPostgresUnusable"}', value: 1}

  - name: missing executors are one alert, not one an account
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_processes_alive{role="executor"}', values: 0x20}
      - {series: 'simpoll_processes_alive{role="dispatcher"}', values: 2x20}
      - {series: 'simpoll_account_state{account="a", state="stalled"}', values: 1x120}
      - {series: 'simpoll_account_state{account="b", state="stalled"}', values: 1x120}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="SimpollNoWorkers", role="executor"}', value: 1}

  - name: a stall that two replicas report
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_processes_alive{role="executor"}', values: 2x20}
      - {series: 'simpoll_account_state{account="a", state="stalled", instance="1"}', values: 1x120}
      - {series: 'simpoll_account_state{account="a", state="stalled", instance="2"}', values: 1x120}
      - {series: 'simpoll_account_state{account="b", state="healthy"}', values: 1x120}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: []
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="SimpollAccountStalled", account="a"}', value: 1}

  - name: a restart is quiet, and a dead process is not
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'up{job="simpoll", instance="1"}', values: 1 0 0 1x20}
      - {series: 'up{job="simpoll", instance="2"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="SimpollProcessDown", job="simpoll", instance="2"}', value: 1}

  - name: a panic
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_loop_panics_total{loop="jobs"}', values: 0x4 1x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="SimpollLoopPanics", loop="jobs"}', value: 1}
      - expr: *firing
        eval_time: 25m
        exp_samples: []

  - name: only the server's errors count
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_api_calls_total{method="GetCard", code="NotFound"}', values: 0+100x60}
      - {series: 'simpoll_api_calls_total{method="WatchEvents", code="Unavailable"}', values: 0+100x60}
      - {series: 'simpoll_api_calls_total{method="GetCard", code="Internal"}', values: 0x19 0+10x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 19m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="SimpollAPIErrors"}', value: 1}

  - name: states that need a person, and those that do not
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_account_state{account="a", state="credentials_refused"}', values: 1x120}
      - {series: 'simpoll_account_state{account="b", state="breaker_open"}', values: 1x120}
      - {series: 'simpoll_account_state{account="c", state="quota_spent"}', values: 1x120}
      - {series: 'simpoll_account_state{account="d", state="loading"}', values: 1x120}
      - {series: 'simpoll_account_state{account="e", state="paused"}', values: 1x120}
      - {series: 'simpoll_account_state{account="f", state="maintenance"}', values: 1x120}
      - {series: 'simpoll_account_state{account="g", state="legacy"}', values: 1x120}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="SimpollCredentialsRefused", account="a"}', value: 1}
          - {labels: '{alertname="SimpollCarrierDown", account="b"}', value: 1}
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="SimpollCredentialsRefused", account="a"}', value: 1}
          - {labels: '{alertname="SimpollCarrierDown", account="b"}', value: 1}
          - {labels: '{alertname="SimpollQuotaSpent", account="c"}', value: 1}
          - {labels: '{alertname="SimpollLoadSlow", account="d"}', value: 1}

  - name: failing calls, unless the breaker has said so
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_carrier_calls_total{account="a", result="ok"}', values: 0+70x60}
      - {series: 'simpoll_carrier_calls_total{account="a", result="failed"}', values: 0+30x60}
      - {series: 'simpoll_carrier_calls_total{account="b", result="failed"}', values: 0+2x60}
      - {series: 'simpoll_carrier_calls_total{account="c", result="ok"}', values: 0+90x60}
      - {series: 'simpoll_carrier_calls_total{account="c", result="failed"}', values: 0+10x60}
      - {series: 'simpoll_account_state{account="b", state="breaker_open"}', values: 1x120}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SimpollCarrierErrors", account="a"}', value: 1}
          - {labels: '{alertname="SimpollCarrierDown", account="b"}', value: 1}

  - name: throttling that comes back, and throttling that passes
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_account_state{account="a", state="throttled"}', values: 1 stale _ _ 1 stale _ _ 1 stale _ _ 1 stale _ _ 1 stale _ _ 1 stale _ _ 1 stale _ _ 1 stale _ _ 1 stale _ _}
      - {series: 'simpoll_account_state{account="b", state="throttled"}', values: 1x9 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 29m
        exp_samples: []
      - expr: *firing
        eval_time: 33m
        exp_samples:
          - {labels: '{alertname="SimpollThrottled", account="a"}', value: 1}

  - name: late commands, but not a backlog or a paused account
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_lane_overdue_seconds{account="a", lane="command"}', values: 300x20}
      - {series: 'simpoll_lane_overdue_seconds{account="a", lane="normal"}', values: 9000x20}
      - {series: 'simpoll_lane_overdue_seconds{account="b", lane="command"}', values: 300x20}
      - {series: 'simpoll_account_rate_in_force{account="a"}', values: 10x20}
      - {series: 'simpoll_account_rate_in_force{account="b"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="SimpollUrgentWorkLate", account="a", lane="command"}', value: 1}

  - name: overload, but not a pause
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_account_state{account="a", state="healthy"}', values: 1x120}
      - {series: 'simpoll_account_state{account="b", state="paused"}', values: 1x120}
      - {series: 'simpoll_account_stretch{account="a"}', values: 2x70}
      - {series: 'simpoll_account_stretch{account="b"}', values: 2x70}
    promql_expr_test:
      - expr: *firing
        eval_time: 59m
        exp_samples: []
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="SimpollIntervalsStretched", account="a"}', value: 1}

  - name: results wait for PostgreSQL
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_journal_lag_seconds{account="a"}', values: 0+60x20}
      - {series: 'simpoll_journal_lag_seconds{account="b"}', values: 5x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="SimpollJournalLag", account="a"}', value: 1}

  - name: leases keep expiring, and one crash
    interval: 1m
    input_series:
      - {series: 'simpoll_stats_up', values: 1x120}
      - {series: 'simpoll_leases_expired_total{account="a"}', values: 0+3x30}
      - {series: 'simpoll_leases_expired_total{account="b"}', values: 0 500x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SimpollLeasesExpiring", account="a"}', value: 1}

  - name: the autoscaler's figure counts each account once
    interval: 1m
    input_series:
      - {series: 'simpoll_account_servable_qps{namespace="x", account="a", instance="1"}', values: "100"}
      - {series: 'simpoll_account_servable_qps{namespace="x", account="a", instance="2"}', values: "99"}
      - {series: 'simpoll_account_servable_qps{namespace="x", account="b", instance="1"}', values: "20"}
    promql_expr_test:
      - expr: namespace:simpoll_servable_qps:sum
        eval_time: 0m
        exp_samples:
          - {labels: 'namespace:simpoll_servable_qps:sum{namespace="x"}', value: 120}
