ids: [ibm-80, ibm-82]
cores:
  - names: power10
    counters: 4
    features: [smt]
    aliases:
      branch-instructions: event=0x4d05e
      branch-misses: event=0x400f6
      cache-misses: event=0x3e054
