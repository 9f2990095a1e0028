ids: [arm-420F5160, arm-430F0AF0]
cores:
  - names: thunderx2
    counters: 6
