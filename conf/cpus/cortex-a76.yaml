ids: [arm-410FD0B0]
cores:
  - names: cortex-a76
    counters: 6
