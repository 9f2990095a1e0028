# 5 slots per cycle. A misprediction costs 4 cycles, which are moved from the stalls to bad speculation.
# STALL_SLOT is taken as the sum of its two parts, which leaves a counter for instructions. Before r0p3, an
# erratum adds one front-end stall to every cycle. Source: Arm's telemetry specifications.
match: [neoverse-n2]
define:
  total: 5 * cycles
  starved: STALL_SLOT_FRONTEND - (cpu_revision < 3) * cycles
  used: total - starved - STALL_SLOT_BACKEND
  retiring: used * fraction(OP_RETIRED, OP_SPEC)
  flush: 5 * BR_MIS_PRED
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
    expr: starved - flush
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: STALL_SLOT_BACKEND - 3 * flush
