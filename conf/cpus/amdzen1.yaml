# AMD Zen 1. The models are those of arch/x86/kernel/cpu/amd.c, since perf takes whole families for one design.
ids: [amd-23-00..2F, amd-23-50..5F]
cores:
  - names: amdzen1
    counters: 6
    features: [smt]
    aliases:
      stalled-cycles-frontend: event=0x87,umask=0x02
      stalled-cycles-backend: event=0x87,umask=0x01
pmus: [msr, rapl-amd]
