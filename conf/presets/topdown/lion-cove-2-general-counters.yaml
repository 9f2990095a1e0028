# Lion Cove and its successor, on general counters, for guests, which lack the slots counter and PERF_METRICS.
# Source: Intel's TMA metrics.
match: [lunarlake/cpu_core, arrowlake/cpu_core, pantherlake/cpu_core]
define:
  total: TOPDOWN.SLOTS_P
  retiring: UOPS_RETIRED.SLOTS
  frontend: IDQ_BUBBLES.CORE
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
