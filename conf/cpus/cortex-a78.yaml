ids: [arm-410FD410, arm-410FD4B0]
cores:
  - names: cortex-a78
    counters: 6
