# Intel Cascade Lake and Cooper Lake, which differ from skylakex by their stepping.
ids: [intel-6-55-5..F]
cores:
  - names: cascadelakex
    counters: 4
    width: 4
    offcore: [0x01b7, 0x01bb]
    features: [smt, any_thread, load_latency, siblings_counters, tsx, frontend_filter]
pmus: [msr, rapl-server, imc-jaketown, cha-skylakex, upi-skylakex, iio-skylakex]
