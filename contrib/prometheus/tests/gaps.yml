# A rate with a gap in it must be absent, and not low.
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
      - &present {expr: sum(instance_precision:pmu_flops:rate1m), eval_time: 1m15s, exp_samples: [{value: 100}]}
      - {<<: *absent, eval_time: 2m}
      - {<<: *absent, eval_time: 2m45s}
      - {<<: *absent, eval_time: 3m30s}
      - {<<: *present, eval_time: 3m45s}
      - {<<: *absent, eval_time: 6m}
      - {<<: *present, eval_time: 6m15s}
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
      - {<<: *absent, eval_time: 3m}
      - {<<: *present, eval_time: 3m15s}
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

  - name: a scrape a minute, with a pause of 10 s before 3:00, and a restart before 7:00 that the counts hide
    interval: 1m
    input_series:
      - series: pmu_cpu_info{job="j", instance="a", microarchitecture="icelakex", model_name="m"}
        values: 1x9
      - series: pmu_metric_available{job="j", instance="a", metric="flops", reason="ok"}
        values: 1x9
      - series: pmu_metric_unavailable_seconds_total{job="j", instance="a", metric="flops"}
        values: 0x2 10x3 0x2
      - series: process_start_time_seconds{job="j", instance="a"}
        values: 1000x6 1400x2
      - series: pmu_flops_total{job="j", instance="a", precision="double"}
        values: 0+6000x2 17000+6000x3 36000+6000x2
    promql_expr_test:
      - {<<: *present, eval_time: 2m45s}
      - {<<: *absent, eval_time: 3m}
      - {<<: *absent, eval_time: 4m}
      - {<<: *present, eval_time: 4m15s}
      - {<<: *absent, eval_time: 7m}
      - {<<: *absent, eval_time: 8m}
      - {<<: *present, eval_time: 8m15s}

  - name: samples with timestamps, which no marker ends, yield from 2:00 to 3:00 and stop after 6:00
    interval: 15s
    input_series:
      - series: pmu_cpu_info{job="j", instance="a", microarchitecture="icelakex", model_name="m"}
        values: 1x24
      - series: pmu_metric_available{job="j", instance="a", metric="flops", reason="ok"}
        values: 1x7 _x4 1x12
      - series: pmu_metric_available{job="j", instance="a", metric="flops", reason="yielded"}
        values: _x8 0x3
      - series: pmu_flops_total{job="j", instance="a", precision="double"}
        values: 0+1500x7 _x4 12000+1500x12
      - series: pmu_group_running_seconds_total{job="j", instance="a", group="flops"}
        values: 0+15x7 105x3 120+15x12
      - series: pmu_estimate_error_ratio{job="j", instance="a", metric="flops"}
        values: 0.5x24
    promql_expr_test:
      - {<<: *present, eval_time: 1m45s}
      - {<<: *absent, eval_time: 2m}
      - {<<: *absent, eval_time: 3m15s}
      - {<<: *absent, eval_time: 4m}
      - {<<: *present, eval_time: 4m15s}
      - {<<: *present, eval_time: 7m}
      - {<<: *absent, eval_time: 7m15s}
      - {<<: *no_coverage, eval_time: 2m15s}
      - {<<: *no_coverage, eval_time: 4m}
      - {expr: min(instance_group:pmu_coverage:min_rate1m), eval_time: 4m15s, exp_samples: [{value: 1}]}
      - {<<: *no_coverage, eval_time: 7m15s}
      - {expr: instance_metric:pmu_estimate_error:ratio, eval_time: 7m30s, exp_samples: []}
      - expr: count by (reason) (instance_metric_reason:pmu_metric_available:last)
        eval_time: 2m15s
        exp_samples: [{labels: '{reason="yielded"}', value: 1}]
      - expr: count by (reason) (instance_metric_reason:pmu_metric_available:last)
        eval_time: 3m15s
        exp_samples: [{labels: '{reason="ok"}', value: 1}]

  - name: samples with timestamps, and a change of `aggregate` at 2:00
    interval: 15s
    input_series:
      - series: pmu_cpu_info{job="j", instance="a", microarchitecture="icelakex", model_name="m"}
        values: 1x16
      - series: pmu_metric_available{job="j", instance="a", metric="ipc", reason="ok"}
        values: 1x16
      - series: pmu_cycles_total{job="j", instance="a", cpu="0"}
        values: 0+1500x7
      - series: pmu_cycles_total{job="j", instance="a", socket="0"}
        values: _x8 12000+1500x8
    promql_expr_test:
      - {expr: sum(instance:pmu_cycles:rate1m), eval_time: 1m45s, exp_samples: [{value: 100}]}
      - {expr: sum(instance:pmu_cycles:rate1m), eval_time: 2m30s, exp_samples: []}
      - {expr: sum(instance:pmu_cycles:rate1m), eval_time: 3m15s, exp_samples: [{value: 100}]}

  - name: samples with timestamps, and a bottleneck that changes at 2:00 and ends at 3:00
    interval: 15s
    input_series:
      - series: pmu_cpu_info{job="j", instance="a", microarchitecture="icelakex", model_name="m"}
        values: 1x20
      - series: pmu_metric_available{job="j", instance="a", metric="ipc", reason="ok"}
        values: 1x20
      - series: pmu_cycles_total{job="j", instance="a"}
        values: 0+1500x20
      - series: pmu_bottleneck_info{job="j", instance="a", node="x", path="p/x"}
        values: 1x7
      - series: pmu_bottleneck_info{job="j", instance="a", node="y", path="p/y"}
        values: _x8 1x4
      - series: pmu_topdown_node_ratio{job="j", instance="a", node="x", parent="p", level="2"}
        values: 0.5x20
      - series: pmu_topdown_node_ratio{job="j", instance="a", node="y", parent="p", level="2"}
        values: 1.5x20
    promql_expr_test:
      - &cost
        expr: sum by (path) (instance_path:pmu_bottleneck_cycles:rate1m)
        eval_time: 1m45s
        exp_samples: [{labels: '{path="p/x"}', value: 50}]
      - {<<: *cost, eval_time: 2m, exp_samples: [{labels: '{path="p/y"}', value: 100}]}
      - {<<: *cost, eval_time: 4m30s, exp_samples: []}
