# AMD Zen 5. The models are those of arch/x86/kernel/cpu/amd.c, since perf takes whole families for one design.
ids: [amd-26-00..2F, amd-26-40..4F, amd-26-60..7F, amd-26-D0..D7]
cores:
  - names: amdzen5
    counters: 6
    width: 8
    features: [smt]
    aliases:
      stalled-cycles-frontend: event=0xa9
      ref-cycles: event=0x120,umask=0x01
pmus: [msr, rapl-amd, l3-amdzen3, df-amdzen4, umc-amdzen4]
