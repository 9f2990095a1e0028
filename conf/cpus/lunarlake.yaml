# Intel Lunar Lake: Lion Cove and Skymont cores.
ids: [intel-6-BD]
cores:
  - pmu: cpu_core
    names: lunarlake/cpu_core
    counters: 10
    width: 8
    offcore: [0x012a, 0x012b]
    features: [load_latency, frontend_filter, slots, level2_metrics, wide_umask]
  - pmu: cpu_atom
    names: lunarlake/cpu_atom
    counters: 8
    width: 8
    offcore: [0x01b7, 0x02b7]
    features: [load_latency, topdown_events, wide_umask]
pmus: [msr, rapl-client]
