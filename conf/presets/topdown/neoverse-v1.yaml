# 8 slots per cycle. A misprediction costs 4 cycles, which are moved from the stalls to bad speculation.
# STALL_SLOT is taken as the sum of its two parts, which leaves a counter for instructions. Source: Arm's
# telemetry specifications.
match: [neoverse-v1]
define:
  total: 8 * cycles
  starved: STALL_SLOT_FRONTEND
  used: total - starved - STALL_SLOT_BACKEND
  retiring: used * fraction(OP_RETIRED, OP_SPEC)
  flush: 8 * BR_MIS_PRED
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: retiring
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: used - retiring + 4 * flush
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: starved - 4 * flush
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: STALL_SLOT_BACKEND
