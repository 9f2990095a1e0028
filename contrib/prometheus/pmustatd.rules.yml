# Recording rules. docs/fleet.md lists what they give.
#
# A host's series carry one of cpu, core, numa and socket, or none, as its `aggregate` says. Summing
# `without` all four gives the same result at every level, and keeps your own target labels. For the same
# reason a host's series are joined by `ignoring`: job and instance may be alike in two clusters.
# Every ratio is a ratio of sums. A divisor is filtered by `> 0`, so that no rule yields NaN.
#
# A rate is the rise from the scrape of 75 s ago to the latest, over the time between those two. rate() will
# not do: a minute holds one sample at Prometheus's default interval, and it comes out too low where the
# latest sample is late. An ordinary local user's samples are up to 10 s late, which with an interval of 60 s
# makes the 75. They also carry timestamps, so Prometheus keeps a series for five minutes after it has ended.
groups:
  # One group, since its rules run in order and the later ones use the earlier.
  - name: pmustatd
    rules:
      # `up`, for the targets that are pmustatd. One that does not answer is known by its past, by its job's
      # name, or by a job that has held nothing else. Both rules remember by reading their own results.
      - record: job:pmustatd_shares_job:present
        expr: |
          (
            group by (job) (up == 1 unless on (job, instance) pmu_cpu_info)
            or group by (job) (present_over_time(job:pmustatd_shares_job:present[1h]))
          )
          and on (job) (pmu_cpu_info or instance:pmustatd_up:last)

      - record: instance:pmustatd_up:last
        expr: |
          up and on (job, instance) pmu_cpu_info
          or up{job=~".*pmustatd.*"} == 0
          or up == 0 and on (job, instance) present_over_time(instance:pmustatd_up:last[1h])
          or up == 0 and on (job) (instance:pmustatd_up:last unless on (job) job:pmustatd_shares_job:present)

      # Each metric's availability in the latest scrape, without the reasons that have ended.
      - record: instance_metric_reason:pmu_metric_available:last
        expr: |
          (pmu_metric_available or pmu_core_type_metric_available)
          and topk without (reason) (1, timestamp(pmu_metric_available) or timestamp(pmu_core_type_metric_available))
          unless ignoring (metric, reason, core_type) instance:pmustatd_up:last == 0

      # 1 for each metric that a host has measured from the one scrape to the other. A rate across a pause, a
      # restart or a new place would be too low, so each rate below is multiplied by this. That also names the
      # CPU. A gap may fall between two scrapes. One under half a second, such as a reload's, is let pass.
      - record: instance_metric:pmu_measured:min1m
        expr: |
          max without (reason) (
              pmu_metric_available == 1
            and
              present_over_time(pmu_metric_available[75s])
            and
              topk without (reason) (1, timestamp(pmu_metric_available offset 75s))
            unless ignoring (reason)
              present_over_time(pmu_metric_available{reason!="ok"}[75s])
            unless ignoring (reason)
              pmu_metric_unavailable_seconds_total - pmu_metric_unavailable_seconds_total offset 75s > 0.5
            unless ignoring (metric, reason) (
                process_start_time_seconds != process_start_time_seconds offset 75s
              or
                process_cpu_seconds_total < process_cpu_seconds_total offset 75s
              or
                group without (cpu, core, numa, socket, core_type) (pmu_cycles_total unless pmu_cycles_total offset 75s)
            )
          )
          * ignoring (metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          topk without (microarchitecture, model_name) (1, max without (vendor, smt) (pmu_cpu_info))

      # Hosts.
      - record: instance:pmu_instructions:rate1m
        expr: |
          (sum without (cpu, core, numa, socket, core_type) (pmu_instructions_total - pmu_instructions_total offset 75s) >= 0)
          / ignoring (metric, reason) group_left () (
            timestamp(pmu_metric_available{metric="ipc", reason="ok"})
            - timestamp(pmu_metric_available{metric="ipc", reason="ok"} offset 75s) > 0
          )
          * ignoring (metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="ipc"}

      - record: instance:pmu_cycles:rate1m
        expr: |
          (sum without (cpu, core, numa, socket, core_type) (pmu_cycles_total - pmu_cycles_total offset 75s) >= 0)
          / ignoring (metric, reason) group_left () (
            timestamp(pmu_metric_available{metric="ipc", reason="ok"})
            - timestamp(pmu_metric_available{metric="ipc", reason="ok"} offset 75s) > 0
          )
          * ignoring (metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="ipc"}

      - record: instance:pmu_ipc:ratio_rate1m
        expr: instance:pmu_instructions:rate1m / (instance:pmu_cycles:rate1m > 0)

      - record: instance_precision:pmu_flops:rate1m
        expr: |
          (sum without (cpu, core, numa, socket, core_type) (pmu_flops_total - pmu_flops_total offset 75s) >= 0)
          / ignoring (precision, metric, reason) group_left () (
            timestamp(pmu_metric_available{metric="flops", reason="ok"})
            - timestamp(pmu_metric_available{metric="flops", reason="ok"} offset 75s) > 0
          )
          * ignoring (precision, metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="flops"}

      - record: instance_category:pmu_topdown_slots:rate1m
        expr: |
          (sum without (cpu, core, numa, socket, core_type) (pmu_topdown_slots_total - pmu_topdown_slots_total offset 75s) >= 0)
          / ignoring (category, metric, reason) group_left () (
            timestamp(pmu_metric_available{metric="topdown", reason="ok"})
            - timestamp(pmu_metric_available{metric="topdown", reason="ok"} offset 75s) > 0
          )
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
          sum without (cpu, core, numa, socket) (pmu_topdown_level2_slots_total - pmu_topdown_level2_slots_total offset 75s)
          / ignoring (category, parent) group_left ()
          (sum without (cpu, core, numa, socket) (pmu_slots_total - pmu_slots_total offset 75s) > 0)
          * ignoring (category, parent, core_type, metric, microarchitecture, model_name)
          group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="topdown2"}

      # What each bottleneck costs: the cycles of the places that have it, times its node's share there. Below level
      # 2 a share is an estimate, and can pass 1. Beside a target label `node`, ours is called `exported_node`.
      - record: instance_path:pmu_bottleneck_cycles:rate1m
        expr: |
          sum without (cpu, core, numa, socket, core_type) (
            (
              pmu_bottleneck_info
              and present_over_time(pmu_bottleneck_info[75s])
              and topk without (node, exported_node, path) (1, timestamp(pmu_bottleneck_info))
            )
            * ignoring (path, parent, level) group_left () clamp(pmu_topdown_node_ratio, 0, 1)
            * ignoring (node, exported_node, path) group_left () irate(pmu_cycles_total[150s])
          )
          * ignoring (node, exported_node, path, metric, microarchitecture, model_name)
          group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="ipc"}

      # Domains overlap: the package includes the cores. Never add them up.
      - record: instance_domain:pmu_energy_joules:rate1m
        expr: |
          (sum without (socket) (pmu_energy_joules_total - pmu_energy_joules_total offset 75s) >= 0)
          / ignoring (domain, metric, reason) group_left () (
            timestamp(pmu_metric_available{metric="power", reason="ok"})
            - timestamp(pmu_metric_available{metric="power", reason="ok"} offset 75s) > 0
          )
          * ignoring (domain, metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="power"}

      - record: instance_direction:pmu_memory_bytes:rate1m
        expr: |
          (sum without (socket) (pmu_memory_bytes_total - pmu_memory_bytes_total offset 75s) >= 0)
          / ignoring (direction, metric, reason) group_left () (
            timestamp(pmu_metric_available{metric="memory", reason="ok"})
            - timestamp(pmu_metric_available{metric="memory", reason="ok"} offset 75s) > 0
          )
          * ignoring (direction, metric, microarchitecture, model_name) group_left (microarchitecture, model_name)
          instance_metric:pmu_measured:min1m{metric="memory"}

      # How far the estimates can be trusted. Coverage is that of the host's worst series, each over its own
      # samples. Counters that are lent out are no loss of coverage.
      - record: instance_group:pmu_coverage:min_rate1m
        expr: |
          min without (cpu, core, numa, socket, core_type) (
            (pmu_group_running_seconds_total - pmu_group_running_seconds_total offset 75s >= 0)
            / (timestamp(pmu_group_running_seconds_total) - timestamp(pmu_group_running_seconds_total offset 75s) > 0)
          )
          unless ignoring (group, metric, reason) (
              present_over_time(pmu_metric_available{reason=~"paused|yielded"}[75s])
            or
              topk without (reason) (1, timestamp(pmu_metric_available offset 75s))
              and pmu_metric_available{reason=~"paused|yielded"} offset 75s
            or
              process_start_time_seconds != process_start_time_seconds offset 75s
            or
              process_cpu_seconds_total < process_cpu_seconds_total offset 75s
          )

      # A nearly idle CPU has a large relative error that does not matter, so errors are weighted: those
      # of FLOPS by the FLOPS in question, the rest by cycles. They are added as if fully correlated, the worst case.
      - record: instance_metric:pmu_estimate_error:ratio
        expr: |
          (
              sum without (cpu, core, numa, socket, core_type) (
                pmu_estimate_error_ratio{metric="flops"}
                * ignoring (metric) group_left sum without (precision) (pmu_flops_per_second)
              )
              / ignoring (metric) group_left ()
              (sum without (cpu, core, numa, socket, core_type, precision) (pmu_flops_per_second) > 0)
            or
              sum without (cpu, core, numa, socket, core_type, precision) (
                label_replace(pmu_estimate_error_ratio{metric=~"flops_(double|single|half)"}, "precision", "$1", "metric", "flops_(.*)")
                * ignoring (metric) group_left pmu_flops_per_second
              )
              / ignoring (precision) label_replace(
                sum without (cpu, core, numa, socket, core_type) (pmu_flops_per_second) > 0, "metric", "flops_$1", "precision", "(.*)"
              )
            or
              sum without (cpu, core, numa, socket, core_type) (
                pmu_estimate_error_ratio{metric!~"flops(_double|_single|_half)?"}
                * ignoring (metric) group_left irate(pmu_cycles_total[150s])
              )
              / (
                sum without (cpu, core, numa, socket, core_type) (
                  (pmu_estimate_error_ratio{metric!~"flops(_double|_single|_half)?"} >= bool 0)
                  * ignoring (metric) group_left irate(pmu_cycles_total[150s])
                ) > 0
              )
            or
              avg without (cpu, core, numa, socket, core_type) (pmu_estimate_error_ratio)
          )
          and group without (cpu, core, numa, socket, core_type) (present_over_time(pmu_estimate_error_ratio[75s]))

      # Likewise for each named event that takes turns, weighted by its rate. One that is rare is left out.
      - record: instance_event:pmu_estimate_error:ratio
        expr: |
          sum without (cpu, core, numa, socket, core_type) (pmu_event_estimate_error_ratio * irate(pmu_events_total[150s]))
          / (sum without (cpu, core, numa, socket, core_type) (irate(pmu_events_total[150s])) > 1e6)

      # The errors that are over 10%. With next to no floating-point work, that of FLOPS is large and of no interest.
      - record: instance_metric:pmu_estimate_error:high10m
        expr: |
          avg_over_time(instance_metric:pmu_estimate_error:ratio[10m]) > 0.1
          unless ignoring (precision, microarchitecture, model_name) (
              label_replace(
                sum without (precision) (avg_over_time(instance_precision:pmu_flops:rate1m[10m])) < 1e8,
                "metric", "flops", "", ""
              )
            or
              label_replace(
                avg_over_time(instance_precision:pmu_flops:rate1m[10m]) < 1e8, "metric", "flops_$1", "precision", "(.*)"
              )
          )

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

      - record: microarchitecture_path:pmu_bottleneck_cycles:rate1m
        expr: sum by (job, microarchitecture, path) (instance_path:pmu_bottleneck_cycles:rate1m)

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

      # Cgroups. The time between the two scrapes, where a metric was measured all the while.
      - record: instance_metric:pmu_cgroup_measured:seconds
        expr: |
          max without (reason) (
            timestamp(pmu_metric_available{metric=~"cgroups.*", reason="ok"})
            - timestamp(pmu_metric_available{metric=~"cgroups.*", reason="ok"} offset 75s) > 0
          )
          and ignoring (microarchitecture, model_name) instance_metric:pmu_measured:min1m

      # A pause of one CPU is the whole host's reason, but only the cgroups that ran there have a gap, and say so.
      - record: instance_metric:pmu_cgroup_span:seconds
        expr: |
          instance_metric:pmu_cgroup_measured:seconds
          or
          max without (reason) (
              present_over_time(pmu_metric_available{metric=~"cgroups_.*", reason=~"paused|yielded"}[3m])
            unless ignoring (reason)
              present_over_time(pmu_metric_available{metric=~"cgroups_.*", reason!~"ok|paused|yielded|starting"}[3m])
          )
          * ignoring (metric) group_left () instance_metric:pmu_cgroup_measured:seconds{metric="cgroups"}

      # 1, as any number to the power of 0, for each cgroup. Its `workload` is a unit, a job, NAMESPACE/POD, or else
      # the path. A target may have a `namespace` and a `pod` of its own, which are the daemon's. Prometheus then puts
      # `exported_` before a cgroup's, or with honor_labels gives the target's to the cgroups that have none.
      # One that has just returned with its old totals is left out, and so has no rate: it would pass for new.
      - record: instance_cgroup:pmu_workload:info
        expr: |
          (
              pmu_cgroup_cpu_seconds_total ^ 0
              * ignoring (namespace, pod, kind, workload, workload_namespace, job_id, user)
              group_left (kind, workload, workload_namespace, job_id, user)
              topk without (kind, workload, workload_namespace, job_id, user) (1,
                group without (unit, namespace, pod, pod_uid, exported_namespace, exported_pod) (
                    label_replace(pmu_cgroup_info{unit!=""}, "workload", "$1", "unit", "(.*)")
                  or
                    label_replace(pmu_cgroup_info{job_id!=""}, "workload", "job $1", "job_id", "(.*)")
                  or
                    label_join(
                      label_replace(label_replace(label_replace(
                        pmu_cgroup_info{exported_pod!=""} or (pmu_cgroup_info{pod!=""} unless on (job, instance, pod) up),
                        "pod", "$1", "exported_pod", "(.+)"),
                        "namespace", "$1", "exported_namespace", "(.+)"),
                        "workload_namespace", "$1", "namespace", "(.*)"),
                      "workload", "/", "namespace", "pod"
                    )
                )
              )
            or ignoring (kind, workload, workload_namespace, job_id, user)
              label_replace(pmu_cgroup_cpu_seconds_total ^ 0, "workload", "$1", "cgroup", "(.*)")
          )
          unless ignoring (kind, workload, workload_namespace, job_id, user)
            (pmu_cgroup_returns_total unless pmu_cgroup_returns_total == pmu_cgroup_returns_total offset 75s)

      # A cgroup that was not there at the first scrape began at 0, so all that it has done counts.
      - record: instance_cgroup:pmu_cpu_seconds:rate1m
        expr: |
          (
              pmu_cgroup_cpu_seconds_total - pmu_cgroup_cpu_seconds_total offset 75s >= 0
            or
              pmu_cgroup_cpu_seconds_total unless pmu_cgroup_cpu_seconds_total offset 75s
          )
          / ignoring (cgroup, metric) group_left () instance_metric:pmu_cgroup_span:seconds{metric="cgroups"}
          * ignoring (kind, workload, workload_namespace, job_id, user)
          group_left (kind, workload, workload_namespace, job_id, user) instance_cgroup:pmu_workload:info

      # Only where it had one all the while, so that all of its CPU time can be set against it.
      - record: instance_cgroup:pmu_allocated_cpu_seconds:rate1m
        expr: |
          (
            (
                pmu_cgroup_allocated_cpu_seconds_total - pmu_cgroup_allocated_cpu_seconds_total offset 75s >= 0
              or
                pmu_cgroup_allocated_cpu_seconds_total unless pmu_cgroup_cpu_seconds_total offset 75s
            )
            unless (
              pmu_cgroup_unallocated_seconds_total
              unless pmu_cgroup_unallocated_seconds_total == pmu_cgroup_unallocated_seconds_total offset 75s
            )
          )
          / ignoring (cgroup, metric) group_left () instance_metric:pmu_cgroup_span:seconds{metric="cgroups"}
          * ignoring (kind, workload, workload_namespace, job_id, user)
          group_left (kind, workload, workload_namespace, job_id, user) instance_cgroup:pmu_workload:info

      # This total is the kernel's, and may be older than the series.
      - record: instance_cgroup:pmu_throttled_seconds:rate1m
        expr: |
          (pmu_cgroup_throttled_seconds_total - pmu_cgroup_throttled_seconds_total offset 75s >= 0)
          / ignoring (cgroup, metric) group_left () instance_metric:pmu_cgroup_span:seconds{metric="cgroups"}
          * ignoring (kind, workload, workload_namespace, job_id, user)
          group_left (kind, workload, workload_namespace, job_id, user) instance_cgroup:pmu_workload:info

      # Without those that spent over 1% of their time on CPUs whose counters were lent out. Their rates would be too
      # low.
      - record: instance_cgroup:pmu_counted:info
        expr: |
          instance_cgroup:pmu_workload:info
          unless ignoring (kind, workload, workload_namespace, job_id, user)
            pmu_cgroup_uncounted_cpu_seconds_total
            - (pmu_cgroup_uncounted_cpu_seconds_total offset 75s or pmu_cgroup_uncounted_cpu_seconds_total * 0)
            > 0.01 * (pmu_cgroup_cpu_seconds_total - (pmu_cgroup_cpu_seconds_total offset 75s or pmu_cgroup_cpu_seconds_total * 0))

      - record: instance_cgroup:pmu_cycles:rate1m
        expr: |
          (
              pmu_cgroup_cycles_total - pmu_cgroup_cycles_total offset 75s >= 0
            or
              pmu_cgroup_cycles_total unless pmu_cgroup_cpu_seconds_total offset 75s
          )
          / ignoring (cgroup, metric) group_left () instance_metric:pmu_cgroup_span:seconds{metric="cgroups_ipc"}
          * ignoring (kind, workload, workload_namespace, job_id, user)
          group_left (kind, workload, workload_namespace, job_id, user) instance_cgroup:pmu_counted:info

      - record: instance_cgroup:pmu_instructions:rate1m
        expr: |
          (
              pmu_cgroup_instructions_total - pmu_cgroup_instructions_total offset 75s >= 0
            or
              pmu_cgroup_instructions_total unless pmu_cgroup_cpu_seconds_total offset 75s
          )
          / ignoring (cgroup, metric) group_left () instance_metric:pmu_cgroup_span:seconds{metric="cgroups_ipc"}
          * ignoring (kind, workload, workload_namespace, job_id, user)
          group_left (kind, workload, workload_namespace, job_id, user) instance_cgroup:pmu_counted:info

      - record: instance_cgroup:pmu_flops:rate1m
        expr: |
          (
              pmu_cgroup_flops_total - pmu_cgroup_flops_total offset 75s >= 0
            or
              pmu_cgroup_flops_total unless pmu_cgroup_cpu_seconds_total offset 75s
          )
          / ignoring (cgroup, metric) group_left () instance_metric:pmu_cgroup_span:seconds{metric="cgroups_flops"}
          * ignoring (kind, workload, workload_namespace, job_id, user)
          group_left (kind, workload, workload_namespace, job_id, user) instance_cgroup:pmu_counted:info

      - record: instance_cgroup_precision:pmu_flops:rate1m
        expr: |
          (
              pmu_cgroup_flops_by_precision_total - pmu_cgroup_flops_by_precision_total offset 75s >= 0
            or
              pmu_cgroup_flops_by_precision_total unless ignoring (precision) pmu_cgroup_cpu_seconds_total offset 75s
          )
          / ignoring (cgroup, precision, metric) group_left () instance_metric:pmu_cgroup_span:seconds{metric="cgroups_flops"}
          * ignoring (precision, kind, workload, workload_namespace, job_id, user)
          group_left (kind, workload, workload_namespace, job_id, user) instance_cgroup:pmu_counted:info

      - record: instance_cgroup_category:pmu_topdown_slots:rate1m
        expr: |
          (
              pmu_cgroup_topdown_slots_total - pmu_cgroup_topdown_slots_total offset 75s >= 0
            or
              pmu_cgroup_topdown_slots_total unless ignoring (category) pmu_cgroup_cpu_seconds_total offset 75s
          )
          / ignoring (cgroup, category, metric) group_left () instance_metric:pmu_cgroup_span:seconds{metric="cgroups_topdown"}
          * ignoring (category, kind, workload, workload_namespace, job_id, user)
          group_left (kind, workload, workload_namespace, job_id, user) instance_cgroup:pmu_counted:info

      - record: instance_cgroup:pmu_cache_misses:rate1m
        expr: |
          instance_cgroup:pmu_instructions:rate1m
          * ignoring (kind, workload, workload_namespace, job_id, user) group_left ()
          avg_over_time(pmu_cgroup_cache_misses_per_kilo_instruction[75s]) / 1000

      - record: instance_cgroup:pmu_idle_cpus:rate1m
        expr: clamp_min(instance_cgroup:pmu_allocated_cpu_seconds:rate1m - instance_cgroup:pmu_cpu_seconds:rate1m, 0)

      # What a second of CPU time is worth on a host, in cycles. Where every cgroup sleeps, their past tells; a pause
      # lowers that figure, hence the highest.
      - record: instance:pmu_cgroup_clock:hertz
        expr: |
          (
              sum without (cgroup, kind, workload, workload_namespace, job_id, user) (instance_cgroup:pmu_cycles:rate1m)
              / (
                sum without (cgroup, kind, workload, workload_namespace, job_id, user) (
                  instance_cgroup:pmu_cpu_seconds:rate1m and instance_cgroup:pmu_cycles:rate1m
                ) > 0.001
              )
            or
              max without (cgroup) (pmu_cgroup_cycles_total / (pmu_cgroup_cpu_seconds_total > 0.001))
          )

      # Cycles that were allocated and not used, and cycles that were used and lost to a top-down category.
      - record: instance_cgroup_cause:pmu_wasted_cycles:rate1m
        expr: |
          (
              label_replace(
                instance_cgroup:pmu_idle_cpus:rate1m
                * ignoring (cgroup, kind, workload, workload_namespace, job_id, user) group_left () instance:pmu_cgroup_clock:hertz,
                "cause", "idle", "", ""
              )
            or
              sum without (category) (label_replace(
                instance_cgroup_category:pmu_topdown_slots:rate1m{category!~"retiring|smt_contention"}
                / ignoring (category) group_left () (sum without (category) (instance_cgroup_category:pmu_topdown_slots:rate1m) > 0)
                * ignoring (category) group_left () instance_cgroup:pmu_cycles:rate1m,
                "cause", "$1", "category", "(.*)"
              ))
          )

      # Slurm's jobs, each summed over its nodes. One node that knows the user is enough.
      - record: job_id:pmu_job:info
        expr: |
          topk by (job, cluster, job_id) (1, group by (job, cluster, job_id, user) (instance_cgroup:pmu_workload:info{job_id!="", user!=""}))
          or on (job, cluster, job_id) group by (job, cluster, job_id) (instance_cgroup:pmu_workload:info{job_id!=""})

      - record: job_id:pmu_cpu_seconds:rate1m
        expr: |
          sum by (job, cluster, job_id) (instance_cgroup:pmu_cpu_seconds:rate1m{job_id!=""})
          * on (job, cluster, job_id) group_left (user) job_id:pmu_job:info

      - record: job_id:pmu_allocated_cpu_seconds:rate1m
        expr: |
          sum by (job, cluster, job_id) (instance_cgroup:pmu_allocated_cpu_seconds:rate1m{job_id!=""})
          * on (job, cluster, job_id) group_left (user) job_id:pmu_job:info

      - record: job_id:pmu_idle_cpus:rate1m
        expr: |
          sum by (job, cluster, job_id) (instance_cgroup:pmu_idle_cpus:rate1m{job_id!=""})
          * on (job, cluster, job_id) group_left (user) job_id:pmu_job:info

      - record: job_id:pmu_cycles:rate1m
        expr: |
          sum by (job, cluster, job_id) (instance_cgroup:pmu_cycles:rate1m{job_id!=""})
          * on (job, cluster, job_id) group_left (user) job_id:pmu_job:info

      - record: job_id:pmu_instructions:rate1m
        expr: |
          sum by (job, cluster, job_id) (instance_cgroup:pmu_instructions:rate1m{job_id!=""})
          * on (job, cluster, job_id) group_left (user) job_id:pmu_job:info

      - record: job_id:pmu_ipc:ratio_rate1m
        expr: job_id:pmu_instructions:rate1m / (job_id:pmu_cycles:rate1m > 0)

      - record: job_id_precision:pmu_flops:rate1m
        expr: |
          sum by (job, cluster, job_id, precision) (instance_cgroup_precision:pmu_flops:rate1m{job_id!=""})
          * on (job, cluster, job_id) group_left (user) job_id:pmu_job:info

      - record: job_id_category:pmu_topdown_slots:rate1m
        expr: |
          sum by (job, cluster, job_id, category) (instance_cgroup_category:pmu_topdown_slots:rate1m{job_id!=""})
          * on (job, cluster, job_id) group_left (user) job_id:pmu_job:info

      - record: job_id_cause:pmu_wasted_cycles:rate1m
        expr: |
          sum by (job, cluster, job_id, cause) (instance_cgroup_cause:pmu_wasted_cycles:rate1m{job_id!=""})
          * on (job, cluster, job_id) group_left (user) job_id:pmu_job:info

      - record: job_id:pmu_wasted_cycles:rate1m
        expr: sum without (cause) (job_id_cause:pmu_wasted_cycles:rate1m)

  # These read a day of samples, so they run seldom, though within the five minutes for which a sample holds.
  - name: pmustatd-history
    interval: 4m
    rules:
      - record: instance_metric:pmu_metric_available:max1d
        expr: |
          max without (reason) (max_over_time(pmu_metric_available{reason="ok"}[1d]))
          or
          max without (reason) (max_over_time(pmu_core_type_metric_available{reason="ok"}[1d]))

      # The day that ended an hour ago, so that a fall does not at once lower its own standard. A host must have
      # been measured six hours ago or earlier. Until then it inherits from a target of its instance that is gone.
      - record: instance:pmu_cycles:avg1d
        expr: |
          avg_over_time(instance:pmu_cycles:rate1m[1d] offset 1h)
          and present_over_time(instance:pmu_cycles:rate1m[19h] offset 6h)
          or
          instance:pmu_cycles:rate1m * 0
          + on (job, cluster, instance, microarchitecture, model_name) group_left ()
          avg by (job, cluster, instance, microarchitecture, model_name) (
            instance:pmu_cycles:avg1d unless ignoring (microarchitecture, model_name) up
          )

      - record: instance:pmu_instructions:avg1d
        expr: |
          avg_over_time(instance:pmu_instructions:rate1m[1d] offset 1h)
          and present_over_time(instance:pmu_cycles:rate1m[19h] offset 6h)
          or
          instance:pmu_cycles:rate1m * 0
          + on (job, cluster, instance, microarchitecture, model_name) group_left ()
          avg by (job, cluster, instance, microarchitecture, model_name) (
            instance:pmu_instructions:avg1d unless ignoring (microarchitecture, model_name) up
          )

      - record: instance:pmu_ipc:ratio_avg1d
        expr: instance:pmu_instructions:avg1d / (instance:pmu_cycles:avg1d > 0)
