ids: [ibm-4B..4D, ibm-66]
cores:
  - names: power8
    counters: 4
    features: [smt]
    aliases:
      branch-instructions: event=0x10068
      branch-misses: event=0x400f6
      cache-references: event=0x100ee
      cache-misses: event=0x3e054
      stalled-cycles-frontend: event=0x100f8
      stalled-cycles-backend: event=0x4000a
