ids: [intel-6-A7]
cores:
  - names: rocketlake
    counters: 8
    width: 5
    offcore: [0x01b7, 0x01bb]
    features: [smt, load_latency, frontend_filter, slots, restricted_codes]
pmus: [msr, rapl-client]
