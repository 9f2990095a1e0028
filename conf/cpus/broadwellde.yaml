# Intel Xeon D-1500.
ids: [intel-6-56]
cores:
  - names: broadwellde
    counters: 4
    width: 4
    offcore: [0x01b7, 0x01bb]
    features: [smt, any_thread, load_latency, siblings_counters, tsx]
pmus: [msr, rapl-server, imc-jaketown]
