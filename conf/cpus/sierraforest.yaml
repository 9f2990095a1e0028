# Intel Xeon 6 with E cores.
ids: [intel-6-AF]
cores:
  - names: sierraforest
    counters: 8
    width: 6
    offcore: [0x01b7, 0x02b7]
    features: [load_latency, topdown_events]
pmus: [msr, rapl-server, imc-graniterapids, cha-sapphirerapids, upi-icelakex, iio-icelakex]
