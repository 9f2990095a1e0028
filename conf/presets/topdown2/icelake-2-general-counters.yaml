# The front end and bad speculation of Ice Lake, on general counters, for guests, which lack the slots
# counter and PERF_METRICS. Source: Intel's TMA metrics.
match: [icelake, icelakex]
define:
  total: TOPDOWN.SLOTS_P
  retiring: UOPS_RETIRED.SLOTS
  frontend: IDQ_UOPS_NOT_DELIVERED.CORE - INT_MISC.UOP_DROPPING
  backend: TOPDOWN.BACKEND_BOUND_SLOTS + 5 * INT_MISC.CLEARS_COUNT
  bad: total - retiring - frontend - backend
  latency: 5 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE - INT_MISC.UOP_DROPPING
  mispredicts: bad * fraction(BR_MISP_RETIRED.ALL_BRANCHES, BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)
metrics:
  - name: topdown_level2_slots_total
    labels: {category: fetch_latency, parent: frontend_bound}
    expr: latency
  - name: topdown_level2_slots_total
    labels: {category: fetch_bandwidth, parent: frontend_bound}
    expr: frontend - latency
  - name: topdown_level2_slots_total
    labels: {category: branch_mispredicts, parent: bad_speculation}
    expr: mispredicts
  - name: topdown_level2_slots_total
    labels: {category: machine_clears, parent: bad_speculation}
    expr: bad - mispredicts
