# Skylake and Cascade Lake. The slots are those of topdown/. Memory's share of the back end is its share of
# the cycles in which little or nothing executed. Heavy operations are the slots beyond one for each
# instruction. Source: Intel's TMA metrics.
match: [skylake, skylakex, cascadelakex]
define:
  alone: share(CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE, CPU_CLK_UNHALTED.REF_XCLK)
  total: 4 * cycles / 2 * (1 + alone) if smt_on else 4 * cycles
  retiring: UOPS_RETIRED.RETIRE_SLOTS
  bad: UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + 4 * INT_MISC.RECOVERY_CYCLES
  frontend: IDQ_UOPS_NOT_DELIVERED.CORE
  backend: total - retiring - bad - frontend
  latency: 4 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE
  mispredicts: bad * share(BR_MISP_RETIRED.ALL_BRANCHES, BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)
  heavy: retiring + UOPS_RETIRED.MACRO_FUSED - instructions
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
