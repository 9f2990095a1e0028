# Intel Alder Lake and Raptor Lake: Golden Cove and Gracemont cores.
ids: [intel-6-97, intel-6-9A, intel-6-B7, intel-6-BA, intel-6-BF]
cores:
  - pmu: cpu_core
    names: alderlake/cpu_core
    counters: 8
    width: 6
    offcore: [0x012a, 0x012b]
    features: [smt, load_latency, frontend_filter, slots, restricted_codes, level2_metrics]
  - pmu: cpu_atom
    names: alderlake/cpu_atom
    counters: 6
    width: 5
    offcore: [0x01b7, 0x02b7]
    features: [load_latency, topdown_events]
pmus: [msr, rapl-client]
