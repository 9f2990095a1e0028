ids: [arm-C00FAC30]
cores:
  - names: ampereone
    counters: 6
