# 3 slots per cycle. The recovery event counts slots, not cycles. Source: Intel's Atom TMA metrics.
match: [goldmont]
define:
  total: 3 * cycles
  retiring: UOPS_RETIRED.ANY
  bad: UOPS_ISSUED.ANY - UOPS_RETIRED.ANY + ISSUE_SLOTS_NOT_CONSUMED.RECOVERY
  frontend: UOPS_NOT_DELIVERED.ANY
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: retiring
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: bad
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: frontend
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: total - retiring - bad - frontend
