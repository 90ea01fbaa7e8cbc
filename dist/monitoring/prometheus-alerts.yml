# Alert rules for jobs that use the Pravega connector, on the metrics of Flink's Prometheus reporter.
# Name this file under rule_files in prometheus.yml, and adjust the thresholds to your jobs.
#
# A task that restarts reports new series, and may count something before its first scrape, which
# increase() would miss. The rules for such counters therefore subtract the value of 15 minutes
# ago, or 0 if the series is younger than that.
groups:
  - name: flink-pravega
    rules:
      - alert: PravegaBacklogGrowing
        expr: |
          sum by (job_id, job_name, operator_name) (flink_taskmanager_job_task_operator_pendingBytes) > 100e6
          and
          sum by (job_id, job_name, operator_name) (flink_taskmanager_job_task_operator_pendingBytes)
            > sum by (job_id, job_name, operator_name) (flink_taskmanager_job_task_operator_pendingBytes offset 10m)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Job {{ $labels.job_name }} is falling behind"
          description: >-
            {{ $labels.operator_name }} has {{ $value | humanize }}B to read, and that has been growing
            for 15 minutes. Look for back-pressure, or raise the parallelism.

      # A job without checkpoints has none that fail or are in progress, so it does not match.
      - alert: FlinkNoCompletedCheckpoint
        expr: |
          changes(flink_jobmanager_job_numberOfCompletedCheckpoints[15m]) == 0
          and flink_jobmanager_job_numberOfCompletedCheckpoints offset 15m
          and (
            changes(flink_jobmanager_job_numberOfFailedCheckpoints[15m]) > 0
            or min_over_time(flink_jobmanager_job_numberOfInProgressCheckpoints[15m]) > 0
          )
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Job {{ $labels.job_name }} has completed no checkpoint for 15 minutes"
          description: >-
            Its checkpoints fail or do not end, and an exactly-once sink shows no new rows until one
            completes. Flink's web UI has the cause, under Checkpoints.

      - alert: FlinkJobRestarting
        expr: increase(flink_jobmanager_job_numRestarts[15m]) >= 3
        labels:
          severity: critical
        annotations:
          summary: "Job {{ $labels.job_name }} has restarted 3 times or more in 15 minutes"
          description: Flink's web UI has the cause, under Exceptions.

      # Each dead letter also counts as a decode error. The second half is for lookup joins.
      - alert: PravegaDecodeErrors
        expr: |
          sum by (job_id, job_name, operator_name) (
            flink_taskmanager_job_task_operator_numRecordsInErrors
            - (max_over_time(flink_taskmanager_job_task_operator_numRecordsInErrors[1h] offset 15m)
               or 0 * flink_taskmanager_job_task_operator_numRecordsInErrors)
          ) > 0
          or
          sum by (job_id, job_name, operator_name) (
            flink_taskmanager_job_task_operator_pravega_numDecodeErrors
            - (max_over_time(flink_taskmanager_job_task_operator_pravega_numDecodeErrors[1h] offset 15m)
               or 0 * flink_taskmanager_job_task_operator_pravega_numDecodeErrors)
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: "Job {{ $labels.job_name }} could not decode some events"
          description: >-
            {{ $labels.operator_name }} could not decode {{ $value }} events in 15 minutes. They were
            skipped or written to the dead-letter stream, as scan.on-decode-error says.

      - alert: PravegaTruncationSkipped
        expr: |
          sum by (job_id, job_name, operator_name) (
            flink_taskmanager_job_task_operator_numTruncations
            - (max_over_time(flink_taskmanager_job_task_operator_numTruncations[1h] offset 15m)
               or 0 * flink_taskmanager_job_task_operator_numTruncations)
          ) > 0
        labels:
          severity: critical
        annotations:
          summary: "Job {{ $labels.job_name }} has missed events"
          description: >-
            Events were removed from a stream before {{ $labels.operator_name }} read them, and
            scan.on-truncation = skip let it go on. Keep events longer, or make the job faster.

      - alert: PravegaTransactionReplayed
        expr: |
          sum by (job_id, job_name, operator_name) (
            flink_taskmanager_job_task_operator_pravega_replays
            - (max_over_time(flink_taskmanager_job_task_operator_pravega_replays[1h] offset 15m)
               or 0 * flink_taskmanager_job_task_operator_pravega_replays)
          ) > 0
        labels:
          severity: info
        annotations:
          summary: "Job {{ $labels.job_name }} wrote a transaction's rows again"
          description: >-
            {{ $value }} transactions of {{ $labels.operator_name }} expired or failed in 15 minutes, and
            were replayed from the write-ahead log. No row is lost or repeated. This is normal after
            an outage. At other times, look for slow checkpoints or an overloaded Pravega.

      # Only jobs with checkpoints match, because a batch job's copy is never updated.
      - alert: PravegaLookupStale
        expr: |
          max by (job_id, job_name) (flink_taskmanager_job_task_operator_pravega_lookupLag) / 1000 > 60
          and on (job_id) flink_jobmanager_job_totalNumberOfCheckpoints > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A lookup join of job {{ $labels.job_name }} has an old copy of its table"
          description: >-
            The copy is {{ $value | humanizeDuration }} behind. It is still loading, or the table changes
            faster than the copy can read. Compacting the table shortens the load.

      - alert: PravegaMaintenanceFailing
        expr: max by (job_id, job_name) (flink_jobmanager_job_operator_coordinator_enumerator_numFailingTables) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Job {{ $labels.job_name }} fails on {{ $value }} tables"
          description: The column maintenance_error of sys.`tables` says why.
