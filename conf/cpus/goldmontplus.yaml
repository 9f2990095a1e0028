# Intel Gemini Lake.
ids: [intel-6-7A]
cores:
  - names: goldmontplus
    counters: 4
    offcore: [0x01b7, 0x02b7]
pmus: [msr, rapl-client]
