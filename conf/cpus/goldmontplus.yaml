# Intel Gemini Lake.
ids: [intel-6-7A]
cores:
  - names: goldmontplus
    counters: 4
pmus: [msr, rapl-client]
