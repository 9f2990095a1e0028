ids: [intel-6-2E]
cores:
  - names: nehalemex
    counters: 4
    width: 4
    features: [smt, any_thread, load_latency]
pmus: [msr]
