ids: [arm-410FD440, arm-410FD4C0]
cores:
  - names: cortex-x1
    counters: 6
