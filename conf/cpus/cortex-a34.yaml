ids: [arm-410FD020]
cores:
  - names: cortex-a34
    counters: 6
