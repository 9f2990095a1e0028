ids: [arm-480FD010]
cores:
  - names: hip08
    counters: 6
