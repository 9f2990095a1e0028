# Lion Cove and its successor, from the PERF_METRICS register, which needs no correction here. Its fields have
# 8 bits, so they are scaled to add up to the slots. Source: Intel's TMA metrics.
match: [lunarlake/cpu_core, arrowlake/cpu_core, pantherlake/cpu_core]
define:
  scale: fraction(slots, topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound)
  retiring: scale * topdown-retiring
  bad: scale * topdown-bad-spec
  frontend: scale * topdown-fe-bound
  backend: scale * topdown-be-bound
  latency: scale * topdown-fetch-lat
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
