# Gracemont and later. What is left of the back end is not only memory, so there is no memory_bound.
# Source: Intel's E-core TMA metrics.
match: [alderlake/cpu_atom, alderlaken, sierraforest, grandridge, meteorlake/cpu_atom, arrowlake/cpu_lowpower,
        lunarlake/cpu_atom, arrowlake/cpu_atom, pantherlake/cpu_atom, clearwaterforest]
metrics:
  - name: topdown_level2_slots_total
    labels: {category: fetch_latency, parent: frontend_bound}
    expr: TOPDOWN_FE_BOUND.FRONTEND_LATENCY
  - name: topdown_level2_slots_total
    labels: {category: fetch_bandwidth, parent: frontend_bound}
    expr: TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH
  - name: topdown_level2_slots_total
    labels: {category: branch_mispredicts, parent: bad_speculation}
    expr: TOPDOWN_BAD_SPECULATION.MISPREDICT
  - name: topdown_level2_slots_total
    labels: {category: machine_clears, parent: bad_speculation}
    expr: TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS
  - name: topdown_level2_slots_total
    labels: {category: core_bound, parent: backend_bound}
    expr: TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS
