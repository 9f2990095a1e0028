ids: [arm-410FD470]
cores:
  - names: cortex-a710
    counters: 6
