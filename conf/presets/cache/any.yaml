# Linux chooses the level: the last on Intel, L2 on AMD, and L1 data on Arm and POWER.
groups:
  - name: cache
    events: [cache-references, cache-misses]
metrics:
  - name: cache_miss_ratio
    expr: cache-misses / cache-references
  - name: cache_misses_per_kilo_instruction
    expr: 1000 * cache-misses / instructions
