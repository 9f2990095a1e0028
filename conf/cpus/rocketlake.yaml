ids: [intel-6-A7]
cores:
  - names: rocketlake
    counters: 8
    width: 5
    features: [smt, load_latency, frontend_filter, slots, restricted_codes]
pmus: [msr, rapl-client]
