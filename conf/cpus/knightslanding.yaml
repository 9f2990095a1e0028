# Intel Xeon Phi: Knights Landing and Knights Mill.
ids: [intel-6-57, intel-6-85]
cores:
  - names: knightslanding
    counters: 2
    width: 2
    offcore: [0x01b7, 0x02b7]
    features: [smt, any_thread]
pmus: [msr, rapl-client]
