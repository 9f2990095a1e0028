ids: [intel-6-2E]
cores:
  - names: nehalemex
    counters: 4
    width: 4
    offcore: [0x01b7]
    features: [smt, any_thread, load_latency]
pmus: [msr]
