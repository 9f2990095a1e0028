define:
  kilo_instructions: instructions / 1000
metrics:
  - name: llc_misses_per_kilo_instruction
    expr: LONGEST_LAT_CACHE.MISS / kilo_instructions
    help: Last-level cache misses per 1000 instructions.
