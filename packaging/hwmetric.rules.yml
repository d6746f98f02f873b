# Alerts for a fleet of hwmetric-exporter, whatever its CPUs. Name this file in rule_files.
#
# Those on the pipeline take the lower end of the 95% interval where there is one, leave out values
# in doubt, and keep quiet about a host or cgroup that uses less than one CPU.
groups:
  - name: hwmetric-exporter
    rules:
      - alert: HwmetricExporterDown
        expr: up == 0 and on (job, instance) last_over_time(hwmetric_info[3h])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "hwmetric-exporter on {{ $labels.instance }} cannot be scraped"

      - alert: HwmetricExporterStalled
        expr: changes(hwmetric_windows_total[10m]) == 0 and hwmetric_window_seconds < 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The values from {{ $labels.instance }} have stopped changing"
          description: With --textfile, the exporter may have ended and left its last page.

      - alert: HwmetricCountersDenied
        expr: hwmetric_note{code="tool_events_only"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The kernel on {{ $labels.instance }} does not let the exporter count"
          description: "{{ $labels.reason }}"

      - alert: HwmetricCgroupsLeftOut
        expr: hwmetric_cgroups_left_out > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} cgroups on {{ $labels.instance }} are not counted"
          description: The exporter's log says why. Mostly it has too few file descriptors.

      # The two codes only say that a total stands in the row of one socket or CPU.
      - alert: HwmetricValuesInDoubt
        expr: count by (job, instance, code, reason) (hwmetric_doubt{code!~"all_cpus|whole_socket"})
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} values from {{ $labels.instance }} may be wrong"
          description: "{{ $labels.reason }}"

  - name: hwmetric-time
    rules:
      - alert: HwmetricWaitingForCpu
        expr: avg_over_time(hwmetric_metric_ratio{metric="behind_other_tasks"}[5m]) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            Tasks on {{ $labels.instance }} {{ $labels.cgroup }} wait for a CPU
            {{ $value | humanizePercentage }} of the time

      - alert: HwmetricThrottled
        expr: avg_over_time(hwmetric_metric_ratio{metric="throttled"}[5m]) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.cgroup }} on {{ $labels.instance }} is held back by its CPU quota
            {{ $value | humanizePercentage }} of the time

      - alert: HwmetricTimeStolen
        expr: avg_over_time(hwmetric_metric_ratio{metric="stolen", cgroup=""}[5m]) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The hypervisor takes {{ $value | humanizePercentage }} of the time from
            {{ $labels.instance }}

      - alert: HwmetricBlockedOnDisk
        expr: avg_over_time(hwmetric_metric_ratio{metric="blocked_on_disk"}[5m]) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            All work on {{ $labels.instance }} {{ $labels.cgroup }} waits for I/O
            {{ $value | humanizePercentage }} of the time

  - name: hwmetric-pipeline
    rules:
      - alert: HwmetricFrontendBound
        expr: |
          ((avg_over_time(hwmetric_common_low{common_name="frontend_bound"}[10m])
             or avg_over_time(hwmetric_common{common_name="frontend_bound"}[10m])) > 0.4
            unless ignoring (common_name, code, reason) hwmetric_doubt)
          and on (job, instance, cgroup) avg_over_time(hwmetric_metric_value{metric="parallelism"}[10m]) > 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.cgroup }} loses {{ $value | humanizePercentage }}
            of its slots waiting for instructions
          description: "Try profile-guided optimisation, or huge pages for the code."

      - alert: HwmetricBackendBound
        expr: |
          ((avg_over_time(hwmetric_common_low{common_name="backend_bound"}[10m])
             or avg_over_time(hwmetric_common{common_name="backend_bound"}[10m])) > 0.7
            unless ignoring (common_name, code, reason) hwmetric_doubt)
          and on (job, instance, cgroup) avg_over_time(hwmetric_metric_value{metric="parallelism"}[10m]) > 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.cgroup }} loses {{ $value | humanizePercentage }}
            of its slots waiting for data or execution units
          description: "'hwmetric stat -a --drill' on that host says which."

      - alert: HwmetricBadSpeculation
        expr: |
          ((avg_over_time(hwmetric_common_low{common_name="bad_speculation"}[10m])
             or avg_over_time(hwmetric_common{common_name="bad_speculation"}[10m])) > 0.25
            unless ignoring (common_name, code, reason) hwmetric_doubt)
          and on (job, instance, cgroup) avg_over_time(hwmetric_metric_value{metric="parallelism"}[10m]) > 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.cgroup }} loses {{ $value | humanizePercentage }}
            of its slots to work that is thrown away
          description: "'hwmetric profile' finds the branches that are hard to predict."
