ids: [intel-6-37, intel-6-4A, intel-6-4C..4D, intel-6-5A]
cores:
  - names: silvermont
    counters: 2
    width: 2
    offcore: [0x01b7, 0x02b7]
    features: [any_thread]
pmus: [msr]
