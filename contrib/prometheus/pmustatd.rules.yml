# Recording rules. docs/fleet.md lists what they give.
#
# A host's series carry one of cpu, core, numa and socket, or none, as its `aggregate` says. Summing
# `without` all four gives the same result at every level, and keeps your own target labels.
# Every ratio is a ratio of sums. A divisor is filtered by `> 0`, so that no rule yields NaN.
groups:
  # One group, since its rules run in order and the later ones use the earlier.
  - name: pmustatd
    rules:
      # 1 for each metric that a host has measured throughout the last minute. A rate across a pause or a
      # restart would be too low, so each rate below is multiplied by this. That also names the CPU.
      # A gap may fall between two scrapes. One under half a second, such as a reload's, is let pass.
      - record: instance_metric:pmu_measured:min1m
        expr: |
          max without (reason) (
              pmu_metric_available == 1
            and
              pmu_metric_available offset 1m == 1
            unless ignoring (reason)
              min_over_time(pmu_metric_available[1m]) == 0
            unless ignoring (reason)
              increase(pmu_metric_unavailable_seconds_total[1m]) > 0.5
          )
          * on (job, instance) group_left (microarchitecture, model_name)
          topk by (job, instance) (1, pmu_cpu_info)
          unless on (job, instance) resets(process_cpu_seconds_total[1m]) > 0

      # Hosts.
      - record: instance:pmu_instructions:rate1m
        expr: |
          sum without (cpu, core, numa, socket, core_type) (rate(pmu_instructions_total[1m]))
          * ignoring (metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="ipc"}

      - record: instance:pmu_cycles:rate1m
        expr: |
          sum without (cpu, core, numa, socket, core_type) (rate(pmu_cycles_total[1m]))
          * ignoring (metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="ipc"}

      - record: instance:pmu_ipc:ratio_rate1m
        expr: instance:pmu_instructions:rate1m / (instance:pmu_cycles:rate1m > 0)

      - record: instance_precision:pmu_flops:rate1m
        expr: |
          sum without (cpu, core, numa, socket, core_type) (rate(pmu_flops_total[1m]))
          * ignoring (precision, metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="flops"}

      - record: instance_category:pmu_topdown_slots:rate1m
        expr: |
          sum without (cpu, core, numa, socket, core_type) (rate(pmu_topdown_slots_total[1m]))
          * ignoring (category, metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="topdown"}

      - record: instance_category:pmu_topdown:ratio_rate1m
        expr: |
          instance_category:pmu_topdown_slots:rate1m
          / ignoring (category) group_left ()
          (sum without (category) (instance_category:pmu_topdown_slots:rate1m) > 0)

      # The core types of a hybrid have different level-2 categories, so each is divided by its own slots.
      - record: instance_category:pmu_topdown_level2:ratio_rate1m
        expr: |
          sum without (cpu, core, numa, socket) (rate(pmu_topdown_level2_slots_total[1m]))
          / ignoring (category, parent) group_left ()
          (sum without (cpu, core, numa, socket) (rate(pmu_slots_total[1m])) > 0)
          * ignoring (category, parent, core_type, metric, microarchitecture, model_name)
          group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="topdown2"}

      # Domains overlap: the package includes the cores. Never add them up.
      - record: instance_domain:pmu_energy_joules:rate1m
        expr: |
          sum without (socket) (rate(pmu_energy_joules_total[1m]))
          * ignoring (domain, metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="power"}

      - record: instance_direction:pmu_memory_bytes:rate1m
        expr: |
          sum without (socket) (rate(pmu_memory_bytes_total[1m]))
          * ignoring (direction, metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="memory"}

      # How far the estimates can be trusted. Coverage is that of the host's worst series.
      - record: instance_group:pmu_coverage:min_rate1m
        expr: |
          min without (cpu, core, numa, socket, core_type) (
              rate(pmu_group_running_seconds_total[1m])
            and
              pmu_group_running_seconds_total
            and
              pmu_group_running_seconds_total offset 1m
          )
          unless on (job, instance) max_over_time(pmustatd_paused[1m]) == 1
          unless on (job, instance) resets(process_cpu_seconds_total[1m]) > 0

      # A nearly idle CPU has a large relative error that does not matter, so errors are weighted: those
      # of FLOPS by FLOPS, the rest by cycles. They are added as if fully correlated, the worst case.
      - record: instance_metric:pmu_estimate_error:ratio
        expr: |2
            sum without (cpu, core, numa, socket, core_type) (
              pmu_estimate_error_ratio{metric="flops"}
              * ignoring (metric) group_left sum without (precision) (pmu_flops_per_second)
            )
            / ignoring (metric) group_left ()
            (sum without (cpu, core, numa, socket, core_type, precision) (pmu_flops_per_second) > 0)
          or
            sum without (cpu, core, numa, socket, core_type) (
              pmu_estimate_error_ratio{metric!="flops"} * ignoring (metric) group_left rate(pmu_cycles_total[1m])
            )
            /
            (
              sum without (cpu, core, numa, socket, core_type) (
                (pmu_estimate_error_ratio{metric!="flops"} >= bool 0)
                * ignoring (metric) group_left rate(pmu_cycles_total[1m])
              ) > 0
            )
          or
            avg without (cpu, core, numa, socket, core_type) (pmu_estimate_error_ratio)

      # A host's IPC over that of the other hosts in its job with the same CPU. An idle host has a low IPC
      # and wastes nothing, so a host must use 10^9 cycles a second and half of what the mean one does.
      - record: instance:pmu_ipc_to_peers:ratio_rate1m
        expr: |
          instance:pmu_ipc:ratio_rate1m
          * (
            sum by (job, microarchitecture, model_name) (instance:pmu_cycles:rate1m)
            - on (job, microarchitecture, model_name) group_right instance:pmu_cycles:rate1m
          )
          / (
            sum by (job, microarchitecture, model_name) (instance:pmu_instructions:rate1m)
            - on (job, microarchitecture, model_name) group_right instance:pmu_instructions:rate1m
            > 0
          )
          and (
            (instance:pmu_cycles:rate1m >= 1e9)
            >= on (job, microarchitecture, model_name) group_left
            avg by (job, microarchitecture, model_name) (instance:pmu_cycles:rate1m) / 2
          )
          and on (job, microarchitecture, model_name)
          count by (job, microarchitecture, model_name) (instance:pmu_cycles:rate1m >= 1e9) >= 4

      # The fleet. To combine jobs or shards, add up the rates and divide again; never average a ratio.
      - record: microarchitecture:pmu_instructions:rate1m
        expr: sum by (job, microarchitecture) (instance:pmu_instructions:rate1m)

      - record: microarchitecture:pmu_cycles:rate1m
        expr: sum by (job, microarchitecture) (instance:pmu_cycles:rate1m)

      - record: microarchitecture_precision:pmu_flops:rate1m
        expr: sum by (job, microarchitecture, precision) (instance_precision:pmu_flops:rate1m)

      - record: microarchitecture_category:pmu_topdown_slots:rate1m
        expr: sum by (job, microarchitecture, category) (instance_category:pmu_topdown_slots:rate1m)

      - record: job:pmu_ipc:ratio_rate1m
        expr: |
          sum by (job) (microarchitecture:pmu_instructions:rate1m)
          / (sum by (job) (microarchitecture:pmu_cycles:rate1m) > 0)

      - record: job_precision:pmu_flops:rate1m
        expr: sum by (job, precision) (microarchitecture_precision:pmu_flops:rate1m)

      - record: job_category:pmu_topdown:ratio_rate1m
        expr: |
          sum by (job, category) (microarchitecture_category:pmu_topdown_slots:rate1m)
          / on (job) group_left () (sum by (job) (microarchitecture_category:pmu_topdown_slots:rate1m) > 0)

  # These read a day of samples, so they run seldom, though within the five minutes for which a sample holds.
  - name: pmustatd-history
    interval: 4m
    rules:
      - record: instance_metric:pmu_metric_available:max1d
        expr: |
          max without (reason) (max_over_time(pmu_metric_available{reason="ok"}[1d]))
          or
          max without (reason) (max_over_time(pmu_core_type_metric_available{reason="ok"}[1d]))

      # The day that ended an hour ago, so that a fall does not at once lower its own standard.
      # A host must have been measured six hours ago or earlier.
      - record: instance:pmu_cycles:avg1d
        expr: |
          avg_over_time(instance:pmu_cycles:rate1m[1d] offset 1h)
          and present_over_time(instance:pmu_cycles:rate1m[19h] offset 6h)

      - record: instance:pmu_ipc:ratio_avg1d
        expr: avg_over_time(instance:pmu_instructions:rate1m[1d] offset 1h) / (instance:pmu_cycles:avg1d > 0)
