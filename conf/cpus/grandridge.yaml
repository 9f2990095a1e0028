# Intel Grand Ridge: Crestmont cores.
ids: [intel-6-B6]
cores:
  - names: grandridge
    counters: 8
    width: 6
    offcore: [0x01b7, 0x02b7]
    features: [load_latency, topdown_events]
pmus: [msr, rapl-client]
