ids: [arm-410FD0D0]
cores:
  - names: cortex-a77
    counters: 6
