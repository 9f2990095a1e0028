# Intel Panther Lake and Wildcat Lake: Cougar Cove and Darkmont cores. Darkmont's width is not published.
ids: [intel-6-CC, intel-6-D5, intel-6-E5]
cores:
  - pmu: cpu_core
    names: pantherlake/cpu_core
    counters: 10
    width: 8
    offcore: [0x012a, 0x012b]
    features: [load_latency, frontend_filter, slots, level2_metrics, wide_umask]
  - pmu: cpu_atom
    names: pantherlake/cpu_atom
    counters: 8
    offcore: [0x01b7, 0x02b7]
    features: [load_latency, topdown_events, wide_umask]
pmus: [msr]
