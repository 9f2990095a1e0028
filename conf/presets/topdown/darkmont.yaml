# Intel has not published the slots per cycle, so they are the sum of the categories. Source: Intel's perfmon.
match: [pantherlake/cpu_atom, clearwaterforest]
define:
  total: TOPDOWN_RETIRING.ALL_P + TOPDOWN_BAD_SPECULATION.ALL_P + TOPDOWN_FE_BOUND.ALL_P + TOPDOWN_BE_BOUND.ALL_P
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: TOPDOWN_RETIRING.ALL_P
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: TOPDOWN_BAD_SPECULATION.ALL_P
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: TOPDOWN_FE_BOUND.ALL_P
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: TOPDOWN_BE_BOUND.ALL_P
