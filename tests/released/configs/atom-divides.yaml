# Goldmont and the E cores of Alder Lake have no event for floating-point arithmetic, but for divides.
metrics:
  - name: fp_divide_uops_total
    type: counter
    match: [goldmont, goldmontplus, alderlake/cpu_atom, alderlaken]
    expr: UOPS_RETIRED.FPDIV
    help: Floating-point divide micro-operations that retired. These are not FLOPs.
  - name: fp_divider_busy_ratio
    match: [goldmont, goldmontplus]
    expr: CYCLES_DIV_BUSY.FPDIV / cycles
    help: Share of the cycles in which the floating-point divider was busy.
  - name: x87_uops_total
    type: counter
    match: [alderlake/cpu_atom, alderlaken]
    expr: UOPS_RETIRED.X87
    help: x87 micro-operations that retired.
