ids: [arm-410FD090]
cores:
  - names: cortex-a73
    counters: 6
