# Intel Haswell, client.
ids: [intel-6-3C, intel-6-45..46]
cores:
  - names: haswell
    counters: 4
    width: 4
    offcore: [0x01b7, 0x01bb]
    features: [smt, any_thread, load_latency, siblings_counters, tsx, freebsd_response_bits]
    errata: [smt_leak]
pmus: [msr, rapl-client]
