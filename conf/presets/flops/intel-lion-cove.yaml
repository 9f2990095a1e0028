# As intel-avx2.yaml, under the events' later name. Source: Intel's perfmon.
match: [lunarlake/cpu_core, arrowlake/cpu_core, pantherlake/cpu_core]
metrics:
  - name: flops_total
    labels: {precision: double}
    expr: >-
      FP_ARITH_OPS_RETIRED.SCALAR_DOUBLE
      + 2 * FP_ARITH_OPS_RETIRED.128B_PACKED_DOUBLE
      + 4 * FP_ARITH_OPS_RETIRED.256B_PACKED_DOUBLE
  - name: flops_total
    labels: {precision: single}
    expr: >-
      FP_ARITH_OPS_RETIRED.SCALAR_SINGLE
      + 4 * FP_ARITH_OPS_RETIRED.128B_PACKED_SINGLE
      + 8 * FP_ARITH_OPS_RETIRED.256B_PACKED_SINGLE
