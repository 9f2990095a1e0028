# Instructions by the operations that each does. All four events need PMC4, so they always rotate. Adding
# PM_FMA_CMPL would count multiply-adds again. Source: PAPI's presets.
match: [power9, power10]
metrics:
  - name: flops_total
    labels: {precision: mixed}
    expr: PM_1FLOP_CMPL + 2 * PM_2FLOP_CMPL + 4 * PM_4FLOP_CMPL + 8 * PM_8FLOP_CMPL
