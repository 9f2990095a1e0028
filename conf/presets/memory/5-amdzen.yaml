# The CAS commands of each memory controller, which move 64 bytes each. Source: Linux's pmu-events.
match: [amdzen4, amdzen5]
metrics:
  - name: memory_bytes_total
    labels: {direction: read}
    expr: 64 * "amd_umc/event=0x0a,rdwrmask=1/"
  - name: memory_bytes_total
    labels: {direction: write}
    expr: 64 * "amd_umc/event=0x0a,rdwrmask=2/"
