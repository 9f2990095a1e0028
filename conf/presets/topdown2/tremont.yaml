# Bad speculation only. Source: Intel's perfmon.
match: [elkhartlake, snowridgex]
metrics:
  - name: topdown_level2_slots_total
    labels: {category: branch_mispredicts, parent: bad_speculation}
    expr: TOPDOWN_BAD_SPECULATION.MISPREDICT
  - name: topdown_level2_slots_total
    labels: {category: machine_clears, parent: bad_speculation}
    expr: TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS
