ids: [arm-410FD4F0]
also_called: neoverse-n2-v2
cores:
  - names: neoverse-n2-v2
    counters: 6
    width: 8
