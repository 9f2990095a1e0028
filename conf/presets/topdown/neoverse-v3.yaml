# 10 slots per cycle. The front end's stalls after a flush are moved to bad speculation. Source: Arm's
# formulas in Linux's pmu-events.
match: [neoverse-v3]
define:
  total: 10 * cycles
  used: total - STALL_SLOT
  retiring: used * share(OP_RETIRED, OP_SPEC)
  flush: 10 * STALL_FRONTEND_FLUSH
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: retiring
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: used - retiring + flush
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: STALL_SLOT_FRONTEND - flush
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: STALL_SLOT_BACKEND
