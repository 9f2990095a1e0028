# Intel Meteor Lake, and Arrow Lake-U: Redwood Cove and Crestmont cores.
ids: [intel-6-AA, intel-6-AC, intel-6-B5]
cores:
  - pmu: cpu_core
    names: meteorlake/cpu_core
    counters: 8
    width: 6
    offcore: [0x012a, 0x012b]
    features: [smt, load_latency, frontend_filter, slots, restricted_codes, level2_metrics]
  - pmu: cpu_atom
    names: meteorlake/cpu_atom
    counters: 8
    width: 6
    offcore: [0x01b7, 0x02b7]
    features: [load_latency, topdown_events]
pmus: [msr, rapl-client]
