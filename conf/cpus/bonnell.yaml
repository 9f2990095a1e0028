# Intel Atom: Bonnell and Saltwell.
ids: [intel-6-1C, intel-6-26..27, intel-6-35..36]
cores:
  - names: bonnell
    counters: 2
    width: 2
    features: [smt, any_thread]
pmus: [msr]
