# Intel Xeon Scalable, 3rd generation.
ids: [intel-6-6A, intel-6-6C]
cores:
  - names: icelakex
    counters: 8
    width: 5
    features: [smt, load_latency, frontend_filter, slots, restricted_codes, tsx]
pmus: [msr, rapl-server, imc-icelakex, cha-icelakex, upi-icelakex, iio-icelakex]
