# The events are speculative, so this is an upper bound. FP_SCALE_OPS_SPEC counts per 128 bits of an SVE
# vector. Arm gives the formula for V2, N3 and V3; it is carried over to N2 and V1. Source: Arm's
# telemetry specifications.
metrics:
  - name: flops_total
    labels: {precision: mixed}
    match: [neoverse-n2, neoverse-n3, neoverse-v2, neoverse-v3]
    expr: FP_FIXED_OPS_SPEC + FP_SCALE_OPS_SPEC
  # Its vectors have 256 bits.
  - name: flops_total
    labels: {precision: mixed}
    match: [neoverse-v1]
    expr: FP_FIXED_OPS_SPEC + 2 * FP_SCALE_OPS_SPEC
