# Haswell to Cascade Lake with SMT. A thread has all 4 slots of a cycle while its sibling is halted, and is
# given half of them otherwise. This estimate needs no AnyThread events, which guests lack. Recovery cycles
# are the thread's own, so that the threads add up to the core. Source: Intel's TMA metrics.
match: [haswell, haswellx, broadwell, broadwellde, broadwellx, skylake, skylakex, cascadelakex]
when: smt_on == 1
define:
  alone: share(CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE, CPU_CLK_UNHALTED.REF_XCLK)
  total: 4 * cycles / 2 * (1 + alone)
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
