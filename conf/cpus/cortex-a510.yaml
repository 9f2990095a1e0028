ids: [arm-410FD460]
cores:
  - names: cortex-a510
    counters: 6
