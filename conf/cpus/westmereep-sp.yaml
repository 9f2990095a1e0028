ids: [intel-6-25]
cores:
  - names: westmereep-sp
    counters: 4
    width: 4
    features: [smt, any_thread, load_latency]
pmus: [msr]
