# AMD Zen 4. The models are those of arch/x86/kernel/cpu/amd.c, since perf takes whole families for one design.
ids: [amd-25-10..1F, amd-25-60..AF]
cores:
  - names: amdzen4
    counters: 6
    width: 6
    features: [smt]
    aliases:
      stalled-cycles-frontend: event=0xa9
      ref-cycles: event=0x120,umask=0x01
pmus: [msr, rapl-amd, l3-amdzen3, df-amdzen4, umc-amdzen4]
