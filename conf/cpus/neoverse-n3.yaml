ids: [arm-410FD8E0]
cores:
  - names: neoverse-n3
    counters: 6
    width: 5
