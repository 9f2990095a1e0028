ids: [arm-410FD060, arm-410FD4A0]
cores:
  - names: cortex-a65-e1
    counters: 6
