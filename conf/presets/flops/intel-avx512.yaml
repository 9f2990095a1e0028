# Intel's P cores with AVX-512. Each weight is a number of lanes, masked or not. The events already count a
# fused multiply-add twice. x87, BF16 and AMX are not counted. Source: Intel's perfmon.
match: [skylakex, cascadelakex, icelake, icelakex, tigerlake, rocketlake, sapphirerapids, emeraldrapids,
        graniterapids]
metrics:
  - name: flops_total
    labels: {precision: double}
    expr: >-
      FP_ARITH_INST_RETIRED.SCALAR_DOUBLE
      + 2 * FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE
      + 4 * FP_ARITH_INST_RETIRED.256B_PACKED_DOUBLE
      + 8 * FP_ARITH_INST_RETIRED.512B_PACKED_DOUBLE
  - name: flops_total
    labels: {precision: single}
    expr: >-
      FP_ARITH_INST_RETIRED.SCALAR_SINGLE
      + 4 * FP_ARITH_INST_RETIRED.128B_PACKED_SINGLE
      + 8 * FP_ARITH_INST_RETIRED.256B_PACKED_SINGLE
      + 16 * FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE
  # Many event lists lack the complex event. Half precision is then served with the omission marked.
  - name: flops_total
    labels: {precision: half}
    match: [sapphirerapids, emeraldrapids, graniterapids]
    expr: >-
      FP_ARITH_INST_RETIRED2.SCALAR_HALF
      + 2 * optional(FP_ARITH_INST_RETIRED2.COMPLEX_SCALAR_HALF)
      + 8 * FP_ARITH_INST_RETIRED2.128B_PACKED_HALF
      + 16 * FP_ARITH_INST_RETIRED2.256B_PACKED_HALF
      + 32 * FP_ARITH_INST_RETIRED2.512B_PACKED_HALF
