# The PMU says how many slots a cycle has. The front end is the rest. Source: Linux's pmu-events.
match: [ampereone, ampereonex]
define:
  total: 'cycles * #slots'
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: OP_RETIRED
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: OP_SPEC - OP_RETIRED
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: total - OP_SPEC - STALL_SLOT_BACKEND
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: STALL_SLOT_BACKEND
