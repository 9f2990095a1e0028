ids: [arm-410FD0A0]
cores:
  - names: cortex-a75
    counters: 6
