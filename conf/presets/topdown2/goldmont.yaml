# Retiring only: heavy operations are those from microcode. Source: Intel's Atom TMA metrics.
match: [goldmont]
metrics:
  - name: topdown_level2_slots_total
    labels: {category: heavy_operations, parent: retiring}
    expr: UOPS_RETIRED.MS
  - name: topdown_level2_slots_total
    labels: {category: light_operations, parent: retiring}
    expr: UOPS_RETIRED.ANY - UOPS_RETIRED.MS
