# Haswell has no event for floating-point arithmetic. The nearest thing is the rate of AVX instructions.
match: [haswell, haswellx]
metrics:
  - name: avx_instructions_total
    type: counter
    expr: AVX_INSTS.ALL
    help: AVX and AVX2 instructions, loads and stores included. These are not FLOPs.
