# AMD Zen 3. The models are those of arch/x86/kernel/cpu/amd.c, since perf takes whole families for one design.
ids: [amd-25-00..0F, amd-25-20..5F]
cores:
  - names: amdzen3
    counters: 6
    features: [smt]
    aliases:
      stalled-cycles-frontend: event=0xa9
pmus: [msr, rapl-amd, l3-amdzen3, df-amdzen2]
