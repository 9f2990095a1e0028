ids: [intel-6-25]
cores:
  - names: westmereep-sp
    counters: 4
    width: 4
    offcore: [0x01b7, 0x01bb]
    features: [smt, any_thread, load_latency]
pmus: [msr]
