ids: [ibm-4E]
cores:
  - names: power9
    counters: 4
    features: [smt]
    aliases:
      branch-instructions: event=0x4d05e
      branch-misses: event=0x400f6
      cache-misses: event=0x2c04e
      stalled-cycles-frontend: event=0x100f8
      stalled-cycles-backend: event=0x1e054
