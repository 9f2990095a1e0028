# 4 slots per cycle. Source: Intel's perfmon.
match: [elkhartlake, snowridgex]
define:
  total: 4 * cycles
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: TOPDOWN_RETIRING.ALL
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: TOPDOWN_BAD_SPECULATION.ALL
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: TOPDOWN_FE_BOUND.ALL
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: TOPDOWN_BE_BOUND.ALL
