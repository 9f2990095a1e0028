# AMD Zen 2. The models are those of arch/x86/kernel/cpu/amd.c, since perf takes whole families for one design.
ids: [amd-23-30..4F, amd-23-60..7F, amd-23-90..91, amd-23-A0..AF]
cores:
  - names: amdzen2
    counters: 6
    features: [smt]
    aliases:
      stalled-cycles-frontend: event=0xa9
pmus: [msr, rapl-amd, l3-amdzen2, df-amdzen2]
