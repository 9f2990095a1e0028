ids: [arm-460F0010]
cores:
  - names: a64fx
    counters: 8
