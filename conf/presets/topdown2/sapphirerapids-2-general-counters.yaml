# Golden Cove and its successors, on general counters, for guests, which lack the slots counter and
# PERF_METRICS. Source: Intel's TMA metrics.
match: [sapphirerapids, emeraldrapids, graniterapids, alderlake/cpu_core, meteorlake/cpu_core]
define:
  total: TOPDOWN.SLOTS_P
  retiring: UOPS_RETIRED.SLOTS
  frontend: IDQ_UOPS_NOT_DELIVERED.CORE - INT_MISC.UOP_DROPPING
  backend: TOPDOWN.BACKEND_BOUND_SLOTS
  bad: total - retiring - frontend - backend
  latency: 6 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE - INT_MISC.UOP_DROPPING
  mispredicts: TOPDOWN.BR_MISPREDICT_SLOTS
  memory: TOPDOWN.MEMORY_BOUND_SLOTS
  heavy: UOPS_RETIRED.HEAVY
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
  - name: topdown_level2_slots_total
    labels: {category: memory_bound, parent: backend_bound}
    expr: memory
  - name: topdown_level2_slots_total
    labels: {category: core_bound, parent: backend_bound}
    expr: backend - memory
  - name: topdown_level2_slots_total
    labels: {category: heavy_operations, parent: retiring}
    expr: heavy
  - name: topdown_level2_slots_total
    labels: {category: light_operations, parent: retiring}
    expr: retiring - heavy
