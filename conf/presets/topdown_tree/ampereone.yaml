# Level 1 only: Ampere's deeper metrics name no parents. Source: Linux's pmu-events.
match: [ampereone, ampereonex]
define:
  total: 'CPU_CYCLES * #slots'
tree:
  - {node: frontend_bound, expr: 1 - retiring - bad_speculation - backend_bound}
  - {node: backend_bound, expr: STALL_SLOT_BACKEND / total}
  - {node: retiring, expr: OP_RETIRED / total}
  - {node: bad_speculation, expr: (OP_SPEC - OP_RETIRED) / total}
