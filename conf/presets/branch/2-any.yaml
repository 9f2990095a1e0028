groups:
  - name: branch
    events: [branches, branch-misses]
metrics:
  - name: branch_miss_ratio
    expr: branch-misses / branches
  - name: branch_misses_per_kilo_instruction
    expr: 1000 * branch-misses / instructions
