# Golden Cove and its successors, from the PERF_METRICS register. Its fields have 8 bits, so they are scaled
# to add up to the slots. The hardware shares slots between SMT threads. Source: Intel's TMA metrics.
match: [sapphirerapids, emeraldrapids, graniterapids, alderlake/cpu_core, meteorlake/cpu_core]
define:
  scale: fraction(slots, topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound)
  total: slots
  retiring: scale * topdown-retiring
  frontend: scale * topdown-fe-bound - INT_MISC.UOP_DROPPING
  backend: scale * topdown-be-bound
  bad: total - retiring - frontend - backend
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
    expr: backend
