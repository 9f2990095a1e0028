# Intel Alder Lake-N: Gracemont cores alone.
ids: [intel-6-BE]
cores:
  - names: alderlaken
    counters: 6
    width: 5
    offcore: [0x01b7, 0x02b7]
    features: [load_latency, topdown_events]
pmus: [msr, rapl-client]
