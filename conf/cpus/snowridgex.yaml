# Intel Snow Ridge: Tremont cores.
ids: [intel-6-86]
cores:
  - names: snowridgex
    counters: 4
    width: 4
    offcore: [0x01b7, 0x02b7]
    features: [topdown_events]
pmus: [msr]
