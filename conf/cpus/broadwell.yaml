# Intel Broadwell, client.
ids: [intel-6-3D, intel-6-47]
cores:
  - names: broadwell
    counters: 4
    width: 4
    offcore: [0x01b7, 0x01bb]
    features: [smt, any_thread, load_latency, siblings_counters, tsx]
pmus: [msr, rapl-client]
