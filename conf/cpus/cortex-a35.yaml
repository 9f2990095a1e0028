ids: [arm-410FD040]
cores:
  - names: cortex-a35
    counters: 6
