# Lion Cove and its successor, from the PERF_METRICS register, which needs no correction here. Its fields have
# 8 bits, so they are scaled to add up to the slots. Source: Intel's TMA metrics.
match: [lunarlake/cpu_core, arrowlake/cpu_core, pantherlake/cpu_core]
define:
  scale: fraction(slots, topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound)
  total: slots
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: scale * topdown-retiring
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: scale * topdown-bad-spec
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: scale * topdown-fe-bound
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: scale * topdown-be-bound
