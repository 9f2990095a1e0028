ids: [arm-410FD480]
cores:
  - names: cortex-x2
    counters: 6
