# Neoverse N1 counts neither slots nor floating-point operations. These are the nearest things.
match: [neoverse-n1]
metrics:
  - name: stalled_cycles_ratio
    labels: {stage: frontend}
    expr: STALL_FRONTEND / cycles
    help: Share of the cycles in which nothing was issued, by the stage at fault.
  - name: stalled_cycles_ratio
    labels: {stage: backend}
    expr: STALL_BACKEND / cycles
  - name: speculated_instructions_total
    type: counter
    labels: {unit: scalar_fp}
    expr: VFP_SPEC
    help: Instructions that were executed, perhaps in vain. simd includes integer ones. These are not FLOPs.
  - name: speculated_instructions_total
    type: counter
    labels: {unit: simd}
    expr: ASE_SPEC
