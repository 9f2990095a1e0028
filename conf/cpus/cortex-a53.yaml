ids: [arm-410FD030, arm-420F1000]
cores:
  - names: cortex-a53
    counters: 6
