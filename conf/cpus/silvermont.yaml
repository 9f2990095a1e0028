ids: [intel-6-37, intel-6-4A, intel-6-4C..4D, intel-6-5A]
cores:
  - names: silvermont
    counters: 2
    width: 2
    features: [any_thread]
pmus: [msr]
