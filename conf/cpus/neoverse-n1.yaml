ids: [arm-410FD0C0]
cores:
  - names: neoverse-n1
    counters: 6
