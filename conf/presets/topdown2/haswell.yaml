# The front end and bad speculation only. No part depends on the number of slots, so SMT changes nothing.
# Source: Intel's TMA metrics.
match: [haswell, haswellx]
define:
  latency: 4 * min(cycles, IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE)
  bad: UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + 4 * INT_MISC.RECOVERY_CYCLES
  mispredicts: bad * fraction(BR_MISP_RETIRED.ALL_BRANCHES, BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)
metrics:
  - name: topdown_level2_slots_total
    labels: {category: fetch_latency, parent: frontend_bound}
    expr: latency
  - name: topdown_level2_slots_total
    labels: {category: fetch_bandwidth, parent: frontend_bound}
    expr: IDQ_UOPS_NOT_DELIVERED.CORE - latency
  - name: topdown_level2_slots_total
    labels: {category: branch_mispredicts, parent: bad_speculation}
    expr: mispredicts
  - name: topdown_level2_slots_total
    labels: {category: machine_clears, parent: bad_speculation}
    expr: bad - mispredicts
