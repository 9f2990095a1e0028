# Golden Cove and its successors, from the PERF_METRICS register. Its fields have 8 bits, so they are scaled
# to add up to the slots. Source: Intel's TMA metrics.
match: [sapphirerapids, emeraldrapids, graniterapids, alderlake/cpu_core, meteorlake/cpu_core]
define:
  scale: fraction(slots, topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound)
  total: slots
  retiring: scale * topdown-retiring
  frontend: scale * topdown-fe-bound - INT_MISC.UOP_DROPPING
  backend: scale * topdown-be-bound
  bad: total - retiring - frontend - backend
  latency: scale * topdown-fetch-lat - INT_MISC.UOP_DROPPING
  mispredicts: scale * topdown-br-mispredict
  memory: scale * topdown-mem-bound
  heavy: scale * topdown-heavy-ops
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
