# Haswell to Cascade Lake with one thread on each core: 4 slots per cycle. Source: Intel's TMA metrics.
match: [haswell, haswellx, broadwell, broadwellde, broadwellx, skylake, skylakex, cascadelakex]
when: smt_on == 0
define:
  total: 4 * cycles
  retiring: UOPS_RETIRED.RETIRE_SLOTS
  bad: UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + 4 * INT_MISC.RECOVERY_CYCLES
  frontend: IDQ_UOPS_NOT_DELIVERED.CORE
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: retiring
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: bad
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: frontend
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: total - retiring - bad - frontend
