# Intel's P cores without AVX-512. Each weight is a number of lanes. The events already count a fused
# multiply-add twice. x87 is not counted. Source: Intel's perfmon.
match: [broadwell, broadwellde, broadwellx, skylake, alderlake/cpu_core, meteorlake/cpu_core]
metrics:
  - name: flops_total
    labels: {precision: double}
    expr: >-
      FP_ARITH_INST_RETIRED.SCALAR_DOUBLE
      + 2 * FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE
      + 4 * FP_ARITH_INST_RETIRED.256B_PACKED_DOUBLE
  - name: flops_total
    labels: {precision: single}
    expr: >-
      FP_ARITH_INST_RETIRED.SCALAR_SINGLE
      + 4 * FP_ARITH_INST_RETIRED.128B_PACKED_SINGLE
      + 8 * FP_ARITH_INST_RETIRED.256B_PACKED_SINGLE
