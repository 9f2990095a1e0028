# Ice Lake, on general counters, for guests, which lack the slots counter and PERF_METRICS. Heavy operations
# are those from microcode, and the decoders' share of instructions with several. Source: Intel's TMA metrics.
match: [icelake, icelakex, tigerlake, rocketlake]
define:
  total: TOPDOWN.SLOTS_P
  retiring: UOPS_RETIRED.SLOTS
  frontend: IDQ_UOPS_NOT_DELIVERED.CORE - INT_MISC.UOP_DROPPING
  backend: TOPDOWN.BACKEND_BOUND_SLOTS + 5 * INT_MISC.CLEARS_COUNT
  bad: total - retiring - frontend - backend
  latency: 5 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE - INT_MISC.UOP_DROPPING
  mispredicts: bad * share(BR_MISP_RETIRED.ALL_BRANCHES, BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)
  microcode: IDQ.MS_UOPS * share(UOPS_RETIRED.SLOTS, UOPS_ISSUED.ANY)
  heavy: microcode + retiring * share(UOPS_DECODED.DEC0 - "cpu/UOPS_DECODED.DEC0,cmask=1/", IDQ.MITE_UOPS)
  few_ports: EXE_ACTIVITY.1_PORTS_UTIL + EXE_ACTIVITY.2_PORTS_UTIL * share(retiring, total)
  memory: >-
    backend * share(CYCLE_ACTIVITY.STALLS_MEM_ANY + EXE_ACTIVITY.BOUND_ON_STORES,
                    CYCLE_ACTIVITY.STALLS_TOTAL + few_ports + EXE_ACTIVITY.BOUND_ON_STORES)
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
