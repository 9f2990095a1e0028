ids: [arm-410FD050]
cores:
  - names: cortex-a55
    counters: 6
