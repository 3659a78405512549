# promtool test rules alerts-test.yml
rule_files: [alerts.yml]
evaluation_interval: 15s
tests:
  - name: sound nodes raise nothing
    interval: 15s
    input_series:
      - series: 'up{job="snowmint",instance="a"}'
        values: 1+0x300
      - series: 'snowmint_ready{job="snowmint",instance="a"}'
        values: 1+0x300
      - series: 'snowmint_ready{job="snowmint",instance="b"}'
        values: 1+0x300
      - series: 'snowmint_worker{job="snowmint",instance="a"}'
        values: 1+0x300
      - series: 'snowmint_worker{job="snowmint",instance="b"}'
        values: 2+0x300
      - series: 'snowmint_lease_remaining_seconds{job="snowmint",instance="a"}'
        values: 2+0x300
      - series: 'snowmint_renewal_failures_total{job="snowmint",instance="a"}'
        values: 3+0x300
      - series: 'snowmint_clock_steps_total{job="snowmint",instance="a"}'
        values: 3+0x300
      - series: 'snowmint_sequence_waits_total{job="snowmint",instance="a"}'
        values: 0+15x300
      - series: 'snowmint_layout_remaining_seconds{job="snowmint",instance="a"}'
        values: 2000000000+0x300
      - series: 'snowmint_request_duration_seconds_bucket{job="snowmint",instance="a",route="mint",le="0.01"}'
        values: 0+10x300
      - series: 'snowmint_request_duration_seconds_bucket{job="snowmint",instance="a",route="mint",le="0.25"}'
        values: 0+10x300
      - series: 'snowmint_request_duration_seconds_bucket{job="snowmint",instance="a",route="mint",le="+Inf"}'
        values: 0+10x300
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples: []
  - name: one node is down, and the other then loses its store
    interval: 15s
    input_series:
      - series: 'up{job="snowmint",instance="a"}'
        values: 0+0x60
      - series: 'up{job="snowmint",instance="b"}'
        values: 1+0x60
      - series: 'snowmint_renewal_failures_total{job="snowmint",instance="b"}'
        values: 0+2x60
      - series: 'snowmint_lease_remaining_seconds{job="snowmint",instance="b"}'
        values: 300-15x20 0+0x40
      - series: 'snowmint_ready{job="snowmint",instance="b"}'
        values: 1+0x20 0+0x40
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="SnowmintDown",instance="a"}', value: 1 }
          - { labels: '{alertname="SnowmintRenewalsFailing",instance="b"}', value: 1 }
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="SnowmintDown",instance="a"}', value: 1 }
          - { labels: '{alertname="SnowmintRenewalsFailing",instance="b"}', value: 1 }
          - { labels: '{alertname="SnowmintLeaseEnding",instance="b"}', value: 1 }
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - { labels: '{alertname="SnowmintDown",instance="a"}', value: 1 }
          - { labels: '{alertname="SnowmintRenewalsFailing",instance="b"}', value: 1 }
          - { labels: '{alertname="SnowmintLeaseEnding",instance="b"}', value: 1 }
          - { labels: '{alertname="SnowmintNotReady",instance="b"}', value: 1 }
          - { labels: '{alertname="SnowmintNoNodeReady"}', value: 1 }
  - name: every node is down
    interval: 15s
    input_series:
      - series: 'up{job="snowmint",instance="a"}'
        values: 0+0x20
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="SnowmintDown",instance="a"}', value: 1 }
          - { labels: '{alertname="SnowmintNoNodeReady"}', value: 1 }
  - name: two pools feed one column
    interval: 15s
    input_series:
      - series: 'snowmint_ready{job="snowmint",instance="a"}'
        values: 1+0x20
      - series: 'snowmint_worker{job="snowmint",instance="a"}'
        values: 0+0x20
      - series: 'snowmint_ready{job="snowmint",instance="b"}'
        values: 1+0x20
      - series: 'snowmint_worker{job="snowmint",instance="b"}'
        values: 0+0x20
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - { labels: '{alertname="SnowmintWorkerShared"}', value: 1 }
  - name: clocks step back
    interval: 15s
    input_series:
      - series: 'snowmint_clock_steps_total{job="snowmint",instance="a"}'
        values: 0 0 1+0x60
      - series: 'snowmint_clock_errors_total{job="snowmint",instance="b"}'
        values: 0 0 9+0x60
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples:
          - { labels: '{alertname="SnowmintClockSteppedBack",instance="a"}', value: 1 }
          - { labels: '{alertname="SnowmintClockSteppedBack",instance="b"}', value: 1 }
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples: []
  - name: one clock drifts ahead, one is set far back, one stays near and one recovers at once
    interval: 15s
    input_series:
      - series: 'snowmint_clock_skew_seconds{job="snowmint",instance="a"}'
        values: 0+0.25x40
      - series: 'snowmint_clock_skew_seconds{job="snowmint",instance="b"}'
        values: 0 0 -3600+0x38
      - series: 'snowmint_clock_skew_seconds{job="snowmint",instance="c"}'
        values: -4.9+0x40
      - series: 'snowmint_clock_skew_seconds{job="snowmint",instance="d"}'
        values: 0+0x6 20 20 0+0x31
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - { labels: '{alertname="SnowmintClockSkew",instance="b"}', value: 1 }
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - { labels: '{alertname="SnowmintClockSkew",instance="a"}', value: 1 }
          - { labels: '{alertname="SnowmintClockSkew",instance="b"}', value: 1 }
  - name: a node is overloaded
    interval: 15s
    input_series:
      - series: 'snowmint_sequence_waits_total{job="snowmint",instance="a"}'
        values: 0+9000x80
      - series: 'snowmint_requests_total{job="snowmint",instance="a",route="mint",status="5xx"}'
        values: 0+1x80
      - series: 'snowmint_request_duration_seconds_bucket{job="snowmint",instance="a",route="mint",le="0.01"}'
        values: 0+5x80
      - series: 'snowmint_request_duration_seconds_bucket{job="snowmint",instance="a",route="mint",le="0.25"}'
        values: 0+10x80
      - series: 'snowmint_request_duration_seconds_bucket{job="snowmint",instance="a",route="mint",le="+Inf"}'
        values: 0+10x80
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="SnowmintTicksFull",instance="a"}', value: 1 }
          - { labels: '{alertname="SnowmintRequestsFailing",instance="a"}', value: 1 }
          - { labels: '{alertname="SnowmintSlow",instance="a"}', value: 1 }
  - name: the layout runs out
    interval: 15s
    input_series:
      - series: 'snowmint_layout_remaining_seconds{job="snowmint",instance="a"}'
        values: 60000000-15x300
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="SnowmintLayoutEnding"}', value: 1 }
