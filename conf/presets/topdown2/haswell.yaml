# Haswell. The slots are those of topdown/. Memory's share of the back end is its share of the cycles in which
# little or nothing executed. Its events of execution count for the whole core. Heavy operations are those
# from microcode. Source: Intel's TMA metrics.
match: [haswell, haswellx]
define:
  alone: share(CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE, CPU_CLK_UNHALTED.REF_XCLK)
  total: 4 * cycles / 2 * (1 + alone) if smt_on else 4 * cycles
  retiring: UOPS_RETIRED.RETIRE_SLOTS
  bad: UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + 4 * INT_MISC.RECOVERY_CYCLES
  frontend: IDQ_UOPS_NOT_DELIVERED.CORE
  backend: total - retiring - bad - frontend
  latency: 4 * min(cycles, IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE)
  mispredicts: bad * share(BR_MISP_RETIRED.ALL_BRANCHES, BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)
  heavy: IDQ.MS_UOPS * share(retiring, UOPS_ISSUED.ANY)
  starved: RS_EVENTS.EMPTY_CYCLES if latency > 0.1 * total else 0
  many_ports: UOPS_EXECUTED.CORE_CYCLES_GE_3 if instructions > 1.8 * cycles else UOPS_EXECUTED.CORE_CYCLES_GE_2
  few_ports: (UOPS_EXECUTED.CORE_CYCLES_GE_1 - many_ports) / (2 if smt_on else 1)
  memory: >-
    backend * share(min(cycles, CYCLE_ACTIVITY.STALLS_LDM_PENDING) + RESOURCE_STALLS.SB,
                    min(cycles, CYCLE_ACTIVITY.CYCLES_NO_EXECUTE) + few_ports - starved + RESOURCE_STALLS.SB)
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
