# Intel Ivy Bridge, client.
ids: [intel-6-3A]
cores:
  - names: ivybridge
    counters: 4
    width: 4
    offcore: [0x01b7, 0x01bb]
    features: [smt, any_thread, load_latency, siblings_counters]
    errata: [smt_leak]
pmus: [msr, rapl-client]
