# Intel Xeon Scalable, 3rd generation.
ids: [intel-6-6A, intel-6-6C]
cores:
  - names: icelakex
    counters: 8
    width: 5
    offcore: [0x01b7, 0x01bb]
    features: [smt, load_latency, frontend_filter, slots, restricted_codes, tsx]
pmus: [msr, rapl-server, imc-icelakex, cha-icelakex, upi-icelakex, iio-icelakex]
