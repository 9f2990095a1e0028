# Intel Snow Ridge: Tremont cores.
ids: [intel-6-86]
cores:
  - names: snowridgex
    counters: 4
    width: 4
    features: [topdown_events]
pmus: [msr]
