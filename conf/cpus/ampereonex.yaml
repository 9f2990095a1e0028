ids: [arm-C00FAC40]
cores:
  - names: ampereonex
    counters: 6
