# AMD Zen 6. The models are those of arch/x86/kernel/cpu/amd.c, since perf takes whole families for one design.
ids: [amd-26-50..5F, amd-26-80..AF, amd-26-C0..CF, amd-26-D8..EF]
cores:
  - names: amdzen6
    counters: 6
    width: 8
    features: [smt]
    aliases:
      stalled-cycles-frontend: event=0xa9
      ref-cycles: event=0x120,umask=0x01
pmus: [msr, rapl-amd]
