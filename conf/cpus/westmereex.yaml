ids: [intel-6-2F]
cores:
  - names: westmereex
    counters: 4
    width: 4
    features: [smt, any_thread, load_latency]
pmus: [msr]
