# 8 slots per cycle. Source: Intel's E-core TMA metrics.
match: [lunarlake/cpu_atom, arrowlake/cpu_atom]
define:
  total: 8 * cycles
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
