# Gracemont: 5 slots per cycle. Source: Intel's E-core TMA metrics.
match: [alderlake/cpu_atom, alderlaken]
define:
  total: 5 * cycles
  retiring: TOPDOWN_RETIRING.ALL
  frontend: TOPDOWN_FE_BOUND.ALL
  backend: TOPDOWN_BE_BOUND.ALL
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
