# Intel Xeon v4.
ids: [intel-6-4F]
cores:
  - names: broadwellx
    counters: 4
    width: 4
    offcore: [0x01b7, 0x01bb]
    features: [smt, any_thread, load_latency, siblings_counters, tsx]
pmus: [msr, rapl-server, imc-jaketown, cbox-haswellx, qpi-haswellx]
