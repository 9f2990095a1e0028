match: [mirrorpond/cpu_core]
metrics:
  - name: flops_total
    labels: {precision: double}
    expr: MATH.DOUBLE_1 + 2 * MATH.DOUBLE_2 + 4 * MATH.DOUBLE_4
