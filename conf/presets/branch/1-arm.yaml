# On Arm, Linux's branch-misses also counts branches that never retire. This is Arm's own ratio, for any core
# that has the events. Source: Arm's telemetry specifications.
groups:
  - name: branch
    events: [branches, branch-misses]
metrics:
  - name: branch_miss_ratio
    expr: BR_MIS_PRED_RETIRED / BR_RETIRED
  - name: branch_misses_per_kilo_instruction
    expr: 1000 * BR_MIS_PRED_RETIRED / instructions
