ids: [intel-6-2F]
cores:
  - names: westmereex
    counters: 4
    width: 4
    offcore: [0x01b7, 0x01bb]
    features: [smt, any_thread, load_latency]
pmus: [msr]
