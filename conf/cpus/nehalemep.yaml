ids: [intel-6-1A, intel-6-1E..1F]
cores:
  - names: nehalemep
    counters: 4
    width: 4
    offcore: [0x01b7]
    features: [smt, any_thread, load_latency]
pmus: [msr]
