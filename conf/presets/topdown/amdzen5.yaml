# 8 slots per cycle. Those given to the other SMT thread are a fifth category. Bad speculation is taken as
# the rest, so that the parts add up and fit beside cycles and instructions. Source: Linux's pmu-events.
match: [amdzen5, amdzen6]
define:
  total: 8 * cycles
  retiring: ex_ret_ops
  frontend: de_no_dispatch_per_slot.no_ops_from_frontend
  backend: de_no_dispatch_per_slot.backend_stalls
  sibling: de_no_dispatch_per_slot.smt_contention
  bad: total - retiring - frontend - backend - sibling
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
    expr: backend
  - name: topdown_slots_total
    labels: {category: smt_contention}
    expr: sibling
