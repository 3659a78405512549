# Prometheus rules for nodes that are scraped every 15 s as the job `snowmint`, one job for each ID
# column. docs/operations.md says what to do about each.
groups:
  - name: snowmint
    rules:
      - alert: SnowmintDown
        expr: up{job="snowmint"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: SnowmintNotReady
        expr: snowmint_ready == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot mint."
      - alert: SnowmintNoNodeReady
        expr: max by (job) (snowmint_ready or up{job="snowmint"} * 0) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No node can mint."
      - alert: SnowmintWorkerShared
        expr: count_values by (job) ("worker", snowmint_worker >= 0 and snowmint_ready == 1) > 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Two nodes mint as worker {{ $labels.worker }}, so IDs can repeat."
      - alert: SnowmintRenewalsFailing
        expr: increase(snowmint_renewal_failures_total[1m]) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot renew its lease."
      - alert: SnowmintLeaseEnding
        expr: >-
          snowmint_lease_remaining_seconds < 90
          and increase(snowmint_renewal_failures_total[1m]) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The lease of {{ $labels.instance }} ends soon, and is not being renewed."
      - alert: SnowmintClockSteppedBack
        expr: >-
          increase(snowmint_clock_errors_total[10m]) > 0
          or increase(snowmint_clock_steps_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "The clock of {{ $labels.instance }} stepped back."
      - alert: SnowmintClockSkew
        # Half of the default max_clock_skew_ms, beyond which renewals are refused.
        expr: abs(snowmint_clock_skew_seconds) > 5
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "The clock of {{ $labels.instance }} is {{ $value }} s from its store's."
      - alert: SnowmintTicksFull
        expr: rate(snowmint_sequence_waits_total[5m]) > 100
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is near the limit of its layout."
      - alert: SnowmintRequestsFailing
        expr: rate(snowmint_requests_total{route!="other",status="5xx"}[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} fails {{ $labels.route }} requests."
      - alert: SnowmintSlow
        expr: >-
          histogram_quantile(0.99,
          rate(snowmint_request_duration_seconds_bucket{route="mint"}[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is slow to mint."
      - alert: SnowmintLayoutEnding
        expr: min by (job) (snowmint_layout_remaining_seconds) < 2 * 365 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The layout has under two years left."
