# The front end and bad speculation of Ice Lake, from the PERF_METRICS register. Its fields have 8 bits, so
# they are scaled to add up to the slots. Source: Intel's TMA metrics.
match: [icelake, icelakex]
define:
  scale: fraction(slots, topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound)
  total: slots
  retiring: scale * topdown-retiring
  frontend: scale * topdown-fe-bound - INT_MISC.UOP_DROPPING
  backend: scale * topdown-be-bound + 5 * INT_MISC.CLEARS_COUNT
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
