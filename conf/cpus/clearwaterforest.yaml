# Intel Xeon 6+: Darkmont cores, whose width is not published.
ids: [intel-6-DD]
cores:
  - names: clearwaterforest
    counters: 8
    offcore: [0x01b7, 0x02b7]
    features: [load_latency, topdown_events, wide_umask]
pmus: [msr]
