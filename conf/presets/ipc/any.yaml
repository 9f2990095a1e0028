metrics:
  - name: instructions_total
    expr: instructions
  - name: cycles_total
    expr: cycles
  - name: instructions_per_cycle
    expr: instructions / cycles
