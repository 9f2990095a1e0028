# Alerts. They need pmustatd.rules.yml. Each has a `summary` of what is wrong, and an `action`.
groups:
  - name: pmustatd-alerts
    interval: 1m
    rules:
      - alert: PmustatdDown
        expr: instance:pmustatd_up:last == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: pmustatd on {{ $labels.instance }} does not answer.
          action: >-
            Run `systemctl status pmustatd` there. If it is running, read the error on Prometheus's
            Targets page, and check `listen:`, which is loopback by default.

      # What a host never had is no fault, and lending the counters is meant. A rollout gives a target new
      # labels, so the past of a target that is gone counts for the one with its instance, or its node.
      - alert: PmustatdMetricLost
        expr: |
          instance_metric_reason:pmu_metric_available:last{reason!~"paused|yielded|undefined"} == 0
          and (
              instance_metric_reason:pmu_metric_available:last
              and ignoring (reason) instance_metric:pmu_metric_available:max1d
            or
              instance_metric_reason:pmu_metric_available:last
              and on (job, cluster, instance, metric, core_type)
              (instance_metric:pmu_metric_available:max1d unless ignoring (metric, core_type) up)
            or
              instance_metric_reason:pmu_metric_available:last{node!=""}
              and on (job, cluster, node, metric, core_type)
              (instance_metric:pmu_metric_available:max1d unless ignoring (metric, core_type) up)
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} no longer measures {{ $labels.metric }}{{ with $labels.core_type }}
            on {{ . }}{{ end }}: {{ $labels.reason }}.
          action: Run `pmustatd doctor` there, or open its status page. Both give the cause and the fix.

      - alert: PmustatdPausedTooLong
        expr: pmustatd_paused == 1
        for: 6h
        labels:
          severity: info
        annotations:
          summary: pmustatd on {{ $labels.instance }} has been paused for six hours, and measures nothing.
          action: Look for a forgotten `pmustatd pause` with `pgrep -af 'pmustatd pause'`, and end it.

      # The daemon gives a steady group little time on purpose. That is no fault while the host is idle or states
      # its errors, the group's own error and those of named events are small, and nothing is
      # kept off the counters altogether.
      - alert: PmustatdLowCoverage
        expr: |
          avg_over_time(instance_group:pmu_coverage:min_rate1m[10m]) < 0.1
          and instance_group:pmu_coverage:min_rate1m
          unless (
            instance_group:pmu_coverage:min_rate1m
            and ignoring (group, metric, event, microarchitecture, model_name) (
                present_over_time(instance_metric:pmu_estimate_error:ratio[10m])
              or
                group without (cpu, core, numa, socket, core_type) (pmu_event_estimate_error_ratio)
              or
                avg_over_time(instance:pmu_cycles:rate1m[10m]) < 1e9
            )
            unless ignoring (metric)
              label_replace(instance_metric:pmu_estimate_error:high10m, "group", "$1", "metric", "(.*?)(_double|_single|_half)?")
            unless ignoring (group, event)
              avg_over_time(instance_event:pmu_estimate_error:ratio[10m]) > 0.1
            unless ignoring (group, metric, event, reason)
              (pmu_metric_available{reason="not_scheduled"} or pmu_event_available{reason="not_scheduled"})
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            Group {{ $labels.group }} on {{ $labels.instance }} counts only
            {{ $value | humanizePercentage }} of the time.
          action: >-
            Run `pmustatd doctor` there. If another program holds counters, run it under `pmustatd pause`.
            If not, count fewer events or raise the group's `weight`.

      - alert: PmustatdHighEstimateError
        expr: instance_metric:pmu_estimate_error:high10m
        for: 15m
        labels:
          severity: info
        annotations:
          summary: >-
            The estimate of {{ $labels.metric }} on {{ $labels.instance }} has an error of
            {{ $value | humanizePercentage }}.
          action: >-
            The load changes faster than the groups rotate. Shorten `slice`, or count fewer events.
            Until then, read this metric over several minutes.

      - alert: PmustatdReloadFailed
        expr: pmustatd_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: pmustatd on {{ $labels.instance }} refused its new config, and runs on the old one.
          action: >-
            Run `pmustatd check` there for the line at fault, correct it, and reload.
            With the file as it is, the daemon will not start again.

      # The host must also be at least half as busy as it was: IPC falls on any host that goes idle.
      - alert: PmustatdIpcBelowOwnPast
        expr: |
          avg_over_time(instance:pmu_instructions:rate1m[10m])
          / ((avg_over_time(instance:pmu_cycles:rate1m[10m]) >= 1e9) >= instance:pmu_cycles:avg1d / 2)
          / instance:pmu_ipc:ratio_avg1d
          < 0.5
        for: 30m
        labels:
          severity: info
        annotations:
          summary: >-
            The IPC of {{ $labels.instance }} has fallen to {{ $value | humanizePercentage }} of its
            past day's.
          action: >-
            See on the Host dashboard which top-down category grew, and on Workloads which cgroup's IPC
            fell. Then look for a deployment or a new neighbour at that time.

      - alert: PmustatdIpcBelowPeers
        expr: quantile_over_time(0.5, instance:pmu_ipc_to_peers:ratio_rate1m[10m]) < 0.5
        for: 30m
        labels:
          severity: info
        annotations:
          summary: >-
            The IPC of {{ $labels.instance }} is {{ $value | humanizePercentage }} of that of the other
            hosts with its CPU.
          action: >-
            Compare its top-down with a peer's on the Host dashboard. If they run the same work, check
            NUMA placement, memory channels, huge pages and firmware settings.
