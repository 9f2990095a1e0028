# Intel Xeon Scalable, 1st generation.
ids: [intel-6-55-0..4]
cores:
  - names: skylakex
    counters: 4
    width: 4
    offcore: [0x01b7, 0x01bb]
    features: [smt, any_thread, load_latency, siblings_counters, tsx, frontend_filter]
pmus: [msr, rapl-server, imc-jaketown, cha-skylakex, upi-skylakex, iio-skylakex]
