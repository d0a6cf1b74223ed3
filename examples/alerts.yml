# Prometheus rules for Tranche. Every worker reports the cluster's gauges, so these take the max.
groups:
  - name: tranche
    rules:
      - alert: TrancheJobFailed
        expr: max by (job_name) (tranche_job_failed) == 1
        labels: { severity: critical }
        annotations:
          summary: "The latest execution of {{ $labels.job_name }} has failed."

      # Give each scheduled job a rule like this one, with its own period.
      - alert: TrancheJobOverdue
        expr: time() - max by (job_name) (tranche_job_completed_timestamp_seconds{job_name="nightly"}) > 26 * 3600
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.job_name }} last completed {{ $value | humanizeDuration }} ago."

      - alert: TrancheNoWorkerReady
        expr: absent(tranche_ready == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No worker is taking requests; /readyz says why."

      - alert: TrancheManyRejects
        expr: >
          sum by (job_name) (increase(tranche_rows_total{outcome="rejected"}[1h]))
          / sum by (job_name) (increase(tranche_rows_total[1h])) > 0.01
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job_name }} has rejected {{ $value | humanizePercentage }} of its records in the last hour."

      - alert: TrancheWorkWaits
        expr: max(tranche_queue_age_seconds) > 900
        labels: { severity: warning }
        annotations:
          summary: "Work has waited {{ $value | humanizeDuration }} for a slot; add workers or slots."

      - alert: TrancheWorkPostponed
        expr: max(tranche_postponed_age_seconds) > 900
        labels: { severity: warning }
        annotations:
          summary: "Work has been postponed for {{ $value | humanizeDuration }}; `tranche status` says what it waits for."

      - alert: TrancheOutboxLags
        expr: max(tranche_outbox_lag_seconds) > 120
        labels: { severity: warning }
        annotations:
          summary: "Messages have not reached Kafka for {{ $value | humanizeDuration }}."

      - alert: TrancheWorkersKeepDying
        expr: sum(increase(tranche_takeovers_total[1h])) > 10
        labels: { severity: warning }
        annotations:
          summary: "Work keeps being taken over from workers that died."

      - alert: TrancheChunksSlow
        expr: histogram_quantile(0.95, sum by (job_name, le) (rate(tranche_chunk_seconds_bucket[15m]))) > 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Chunks of {{ $labels.job_name }} take over 10 seconds; look for locks or missing indexes."
