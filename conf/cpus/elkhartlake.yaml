# Intel Elkhart Lake and Jasper Lake: Tremont cores.
ids: [intel-6-96, intel-6-9C]
cores:
  - names: elkhartlake
    counters: 4
    width: 4
    features: [topdown_events]
pmus: [msr]
