ids: [arm-500F0000]
cores:
  - names: emag
    counters: 6
