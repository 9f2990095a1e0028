# Intel Xeon 6 with P cores.
ids: [intel-6-AD..AE]
cores:
  - names: graniterapids
    counters: 8
    width: 6
    offcore: [0x012a, 0x012b]
    features: [smt, load_latency, frontend_filter, slots, restricted_codes, level2_metrics, tsx]
pmus: [msr, rapl-server, imc-graniterapids, cha-sapphirerapids, upi-icelakex, iio-icelakex]
