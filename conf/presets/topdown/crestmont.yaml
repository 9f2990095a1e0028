# Crestmont: 6 slots per cycle. Bad speculation is taken as the rest, so that the parts add up. Source:
# Intel's E-core TMA metrics.
match: [sierraforest, grandridge, meteorlake/cpu_atom, arrowlake/cpu_lowpower]
define:
  total: 6 * cycles
  retiring: TOPDOWN_RETIRING.ALL_P
  frontend: TOPDOWN_FE_BOUND.ALL_P
  backend: TOPDOWN_BE_BOUND.ALL_P
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: retiring
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: total - retiring - frontend - backend
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: frontend
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: backend
