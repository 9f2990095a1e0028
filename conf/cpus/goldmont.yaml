# Intel Apollo Lake and Denverton.
ids: [intel-6-5C, intel-6-5F]
cores:
  - names: goldmont
    counters: 4
    width: 3
    offcore: [0x01b7, 0x02b7]
    features: [any_thread]
pmus: [msr, rapl-client]
