# Intel Skylake and its client successors up to Comet Lake.
ids: [intel-6-4E, intel-6-5E, intel-6-8E, intel-6-9E, intel-6-A5..A6]
cores:
  - names: skylake
    counters: 4
    width: 4
    offcore: [0x01b7, 0x01bb]
    features: [smt, any_thread, load_latency, siblings_counters, tsx, frontend_filter]
pmus: [msr, rapl-client]
