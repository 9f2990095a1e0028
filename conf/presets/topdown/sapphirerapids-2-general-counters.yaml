# Golden Cove and its successors, on general counters, for guests, which lack the slots counter and
# PERF_METRICS. The hardware shares slots between SMT threads. Source: Intel's TMA metrics.
match: [sapphirerapids, emeraldrapids, graniterapids, alderlake/cpu_core, meteorlake/cpu_core]
define:
  total: TOPDOWN.SLOTS_P
  retiring: UOPS_RETIRED.SLOTS
  frontend: IDQ_UOPS_NOT_DELIVERED.CORE - INT_MISC.UOP_DROPPING
  backend: TOPDOWN.BACKEND_BOUND_SLOTS
  bad: total - retiring - frontend - backend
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
