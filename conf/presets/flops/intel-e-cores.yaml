# Crestmont and later. These events count operations, not instructions. Source: Intel's perfmon.
match: [sierraforest, grandridge, meteorlake/cpu_atom, arrowlake/cpu_lowpower, lunarlake/cpu_atom,
        arrowlake/cpu_atom, pantherlake/cpu_atom, clearwaterforest]
metrics:
  - name: flops_total
    labels: {precision: double}
    expr: FP_FLOPS_RETIRED.FP64
  - name: flops_total
    labels: {precision: single}
    expr: FP_FLOPS_RETIRED.FP32
