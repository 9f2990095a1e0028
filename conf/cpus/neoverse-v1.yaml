ids: [arm-410FD400]
cores:
  - names: neoverse-v1
    counters: 6
    width: 8
