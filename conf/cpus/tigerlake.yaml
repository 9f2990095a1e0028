ids: [intel-6-8C..8D]
cores:
  - names: tigerlake
    counters: 8
    width: 5
    offcore: [0x01b7, 0x01bb]
    features: [smt, load_latency, frontend_filter, slots, restricted_codes]
pmus: [msr, rapl-client]
