# A rate over a minute with a gap in it must be absent, and not low. Samples are 15 s apart.
rule_files: [../pmustatd.rules.yml]
evaluation_interval: 15s
tests:
  - name: a start at 0:00, a pause at 2:00 and a restart at 5:00
    interval: 15s
    input_series:
      - series: pmu_cpu_info{job="j", instance="a", microarchitecture="icelakex", model_name="m"}
        values: 1x28
      - series: pmu_metric_available{job="j", instance="a", metric="flops", reason="ok"}
        values: 1x7 stale _ 1x18
      - series: pmu_metric_available{job="j", instance="a", metric="flops", reason="paused"}
        values: _x8 0 0 stale
      - series: pmustatd_paused{job="j", instance="a"}
        values: 0x7 1 1 0x18
      - series: process_cpu_seconds_total{job="j", instance="a"}
        values: 1+1x19 1+1x8
      - series: pmu_flops_total{job="j", instance="a", precision="double"}
        values: 0+1500x7 stale _ 11000+1500x9 100+1500x8
      - series: pmu_group_running_seconds_total{job="j", instance="a", group="flops"}
        values: 0+15x7 stale _ 110+15x9 1+15x8
    promql_expr_test:
      - &absent {expr: sum(instance_precision:pmu_flops:rate1m), eval_time: 45s, exp_samples: []}
      - &present {expr: sum(instance_precision:pmu_flops:rate1m), eval_time: 1m, exp_samples: [{value: 100}]}
      - {<<: *absent, eval_time: 2m}
      - {<<: *absent, eval_time: 2m45s}
      - {<<: *absent, eval_time: 3m15s}
      - {<<: *present, eval_time: 3m30s}
      - {<<: *absent, eval_time: 5m15s}
      - {<<: *present, eval_time: 6m}
      - &no_coverage {expr: min(instance_group:pmu_coverage:min_rate1m), eval_time: 45s, exp_samples: []}
      - {<<: *no_coverage, eval_time: 2m45s}
      - {<<: *no_coverage, eval_time: 5m15s}
      - {expr: min(instance_group:pmu_coverage:min_rate1m), eval_time: 4m, exp_samples: [{value: 1}]}

  - name: a pause of 10 s between the scrapes at 1:45 and 2:00, and a reload at 4:00
    interval: 15s
    input_series:
      - series: pmu_cpu_info{job="j", instance="a", microarchitecture="icelakex", model_name="m"}
        values: 1x20
      - series: pmu_metric_available{job="j", instance="a", metric="flops", reason="ok"}
        values: 1x20
      - series: pmu_metric_unavailable_seconds_total{job="j", instance="a", metric="flops"}
        values: 0x7 10x7 10.1x4
      - series: pmu_flops_total{job="j", instance="a", precision="double"}
        values: 0+1500x7 11000+1500x12
    promql_expr_test:
      - {<<: *present, eval_time: 1m45s}
      - {<<: *absent, eval_time: 2m}
      - {<<: *absent, eval_time: 2m30s}
      - {<<: *present, eval_time: 3m}
      - {<<: *present, eval_time: 4m15s}

  - name: a host whose CPUs never leave sleep has no IPC
    interval: 15s
    input_series:
      - series: pmu_cpu_info{job="j", instance="a", microarchitecture="icelakex", model_name="m"}
        values: 1x8
      - series: pmu_metric_available{job="j", instance="a", metric="ipc", reason="ok"}
        values: 1x8
      - series: pmu_cycles_total{job="j", instance="a"}
        values: 7x8
      - series: pmu_instructions_total{job="j", instance="a"}
        values: 7x8
    promql_expr_test:
      - {expr: sum(instance:pmu_cycles:rate1m), eval_time: 2m, exp_samples: [{value: 0}]}
      - {expr: "count({__name__=~'.*:pmu_ipc.*'})", eval_time: 2m, exp_samples: []}
