# These events count operations, not instructions. Source: Intel's perfmon.
match: [sierraforest]
metrics:
  - name: flops_total
    labels: {precision: double}
    expr: FP_FLOPS_RETIRED.FP64
  - name: flops_total
    labels: {precision: single}
    expr: FP_FLOPS_RETIRED.FP32
