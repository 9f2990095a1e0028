# Intel Elkhart Lake and Jasper Lake: Tremont cores.
ids: [intel-6-96, intel-6-9C]
cores:
  - names: elkhartlake
    counters: 4
    width: 4
    offcore: [0x01b7, 0x02b7]
    features: [topdown_events]
pmus: [msr]
