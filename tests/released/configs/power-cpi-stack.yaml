# POWER accounts for its time in cycles, not slots, so it has no top-down. This is IBM's CPI stack instead.
# The formulas follow Linux's pmu-events metrics.
metrics:
  - name: cycles_per_instruction
    match: [power9, power10]
    expr: cycles / instructions
    help: Cycles per completed instruction.

  - name: stall_cycles_per_instruction
    labels: {stage: dispatch}
    match: [power10]
    expr: PM_DISP_STALL_CYC / instructions
    help: The part of the cycles per instruction that was spent waiting at each stage.
  - {name: stall_cycles_per_instruction, labels: {stage: issue}, match: [power10], expr: PM_ISSUE_STALL / instructions}
  - {name: stall_cycles_per_instruction, labels: {stage: execution}, match: [power10], expr: PM_EXEC_STALL / instructions}
  - {name: stall_cycles_per_instruction, labels: {stage: completion}, match: [power10], expr: PM_CMPL_STALL / instructions}

  - {name: stall_cycles_per_instruction, labels: {stage: nothing_dispatched}, match: [power9], expr: PM_ICT_NOSLOT_CYC / instructions}
  - {name: stall_cycles_per_instruction, labels: {stage: completion}, match: [power9], expr: PM_CMPLU_STALL / instructions}
  - {name: stall_cycles_per_instruction, labels: {stage: other_thread}, match: [power9], expr: PM_CMPLU_STALL_THRD / instructions}
  - name: completing_cycles_per_instruction
    match: [power9]
    expr: PM_1PLUS_PPC_CMPL / instructions
    help: The part of the cycles per instruction in which something completed.
