# Heavy operations are those from microcode. Source: Linux's pmu-events.
match: [amdzen4]
define:
  total: 6 * cycles
  retiring: ex_ret_ops
  frontend: de_no_dispatch_per_slot.no_ops_from_frontend
  backend: de_no_dispatch_per_slot.backend_stalls
  sibling: de_no_dispatch_per_slot.smt_contention
  bad: total - retiring - frontend - backend - sibling
  latency: 6 * "cpu/de_no_dispatch_per_slot.no_ops_from_frontend,cmask=6/"
  mispredicts: bad * share(ex_ret_brn_misp, ex_ret_brn_misp + resyncs_or_nc_redirects)
  memory: backend * share(ex_no_retire.load_not_complete, ex_no_retire.not_complete)
  heavy: ex_ret_ucode_ops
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
