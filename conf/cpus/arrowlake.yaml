# Intel Arrow Lake: Lion Cove and Skymont cores. Model C5 also has Crestmont ones. Model B5 is in meteorlake.yaml.
ids: [intel-6-C5..C6]
cores:
  - pmu: cpu_core
    names: arrowlake/cpu_core
    counters: 10
    width: 8
    offcore: [0x012a, 0x012b]
    features: [load_latency, frontend_filter, slots, level2_metrics, wide_umask]
  - pmu: cpu_atom
    names: arrowlake/cpu_atom
    counters: 8
    width: 8
    offcore: [0x01b7, 0x02b7]
    features: [load_latency, topdown_events, wide_umask]
  - pmu: cpu_lowpower
    names: arrowlake/cpu_lowpower
    counters: 8
    width: 6
    offcore: [0x01b7, 0x02b7]
    features: [load_latency, topdown_events]
pmus: [msr, rapl-client]
