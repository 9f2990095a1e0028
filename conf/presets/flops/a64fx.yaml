# The events are speculative, so this is an upper bound. The scalable ones count per 128 bits of an SVE
# vector, which has 512 unless a program shortens it. Source: Linux's pmu-events.
match: [a64fx]
metrics:
  - name: flops_total
    labels: {precision: double}
    expr: FP_DP_FIXED_OPS_SPEC + 4 * FP_DP_SCALE_OPS_SPEC
  - name: flops_total
    labels: {precision: single}
    expr: FP_SP_FIXED_OPS_SPEC + 4 * FP_SP_SCALE_OPS_SPEC
  - name: flops_total
    labels: {precision: half}
    expr: FP_HP_FIXED_OPS_SPEC + 4 * FP_HP_SCALE_OPS_SPEC
