# Intel Xeon Scalable, 5th generation.
ids: [intel-6-CF]
cores:
  - names: emeraldrapids
    counters: 8
    width: 6
    offcore: [0x012a, 0x012b]
    features: [smt, load_latency, frontend_filter, slots, restricted_codes, level2_metrics, tsx]
pmus: [msr, rapl-server, imc-sapphirerapids, cha-sapphirerapids, upi-icelakex, iio-icelakex]
