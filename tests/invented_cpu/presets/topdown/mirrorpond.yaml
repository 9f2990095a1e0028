match: [mirrorpond/cpu_atom, mirrorpond/cpu_lowpower]
define:
  total: 5 * cycles
  retiring: SLOTS.USED
  frontend: SLOTS.STARVED
  backend: SLOTS.BLOCKED
metrics:
  - name: slots_total
    expr: total
  - name: topdown_slots_total
    labels: {category: retiring}
    expr: retiring
  - name: topdown_slots_total
    labels: {category: bad_speculation}
    expr: total - retiring - frontend - backend
  - name: topdown_slots_total
    labels: {category: frontend_bound}
    expr: frontend
  - name: topdown_slots_total
    labels: {category: backend_bound}
    expr: backend
