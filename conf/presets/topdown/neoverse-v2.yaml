# 8 slots per cycle. A misprediction costs 4 cycles, which are moved from the stalls to bad speculation. The
# slots that did not stall are taken from OP_SPEC and not from STALL_SLOT, which leaves a counter for
# instructions. Source: Arm's telemetry specifications.
match: [neoverse-v2]
define:
  total: 8 * cycles
  flush: 8 * BR_MIS_PRED
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: OP_RETIRED
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: OP_SPEC - OP_RETIRED + 4 * flush
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: STALL_SLOT_FRONTEND - flush
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: STALL_SLOT_BACKEND - 3 * flush
