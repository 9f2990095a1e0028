# How well numerical jobs use a Sapphire Rapids, in user mode only. FLOPS and IPC come unasked, since the
# groups count their events. The formulas follow Intel's perfmon metrics.
match: [sapphirerapids, emeraldrapids]
presets: []

groups:
  - name: fixed
    always: true
    events:
      - {name: thread_cycles, event: "CPU_CLK_UNHALTED.THREAD:u"}
      - {name: reference_cycles, event: "CPU_CLK_UNHALTED.REF_TSC:u"}
      - {name: retired, event: "INST_RETIRED.ANY:u"}
      - {name: all_slots, event: "TOPDOWN.SLOTS:u"}
      - {name: tsc_ticks, event: "msr/tsc/"}
  - name: double_and_single
    events:
      - {name: double_1, event: "FP_ARITH_INST_RETIRED.SCALAR_DOUBLE:u"}
      - {name: double_2, event: "FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE:u"}
      - {name: double_4, event: "FP_ARITH_INST_RETIRED.256B_PACKED_DOUBLE:u"}
      - {name: double_8, event: "FP_ARITH_INST_RETIRED.512B_PACKED_DOUBLE:u"}
      - {name: single_1, event: "FP_ARITH_INST_RETIRED.SCALAR_SINGLE:u"}
      - {name: single_4, event: "FP_ARITH_INST_RETIRED.128B_PACKED_SINGLE:u"}
      - {name: single_8, event: "FP_ARITH_INST_RETIRED.256B_PACKED_SINGLE:u"}
      - {name: single_16, event: "FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE:u"}
  - name: half
    events:
      - {name: half_1, event: "FP_ARITH_INST_RETIRED2.SCALAR_HALF:u"}
      - {name: half_complex, event: "FP_ARITH_INST_RETIRED2.COMPLEX_SCALAR_HALF:u"}
      - {name: half_8, event: "FP_ARITH_INST_RETIRED2.128B_PACKED_HALF:u"}
      - {name: half_16, event: "FP_ARITH_INST_RETIRED2.256B_PACKED_HALF:u"}
      - {name: half_32, event: "FP_ARITH_INST_RETIRED2.512B_PACKED_HALF:u"}
  - name: pipeline
    events:
      - {name: core_cycles, event: "CPU_CLK_UNHALTED.DISTRIBUTED:u"}
      - {name: retired_slots, event: "UOPS_RETIRED.SLOTS:u"}
      - {name: executed, event: "UOPS_EXECUTED.THREAD:u"}
      - {name: executed_x87, event: "UOPS_EXECUTED.X87:u"}

define:
  scalar: double_1 + single_1 + half_1
  vector: double_2 + double_4 + double_8 + single_4 + single_8 + single_16 + half_8 + half_16 + half_32
  operations: >-
    scalar + 2 * (double_2 + half_complex) + 4 * (double_4 + single_4) + 8 * (double_8 + single_8 + half_8)
    + 16 * (single_16 + half_16) + 32 * half_32
  x87: retired_slots / all_slots * executed_x87 / executed

metrics:
  - name: vectorisation_ratio
    expr: vector / (scalar + vector)
    help: Share of the floating-point instructions that are vector instructions.
  - name: retiring_ratio
    expr: retired_slots / all_slots
    help: Share of the pipeline slots that did useful work.
  - name: x87_use_ratio
    expr: x87
    help: Share of the pipeline slots that retired x87 operations, which FLOPS leaves out.
  - name: fp_scalar_ratio
    expr: scalar / retired_slots
    help: Scalar floating-point instructions per retired slot. A fused multiply-add counts twice.
  - name: fp_vector_ratio
    expr: vector / retired_slots
    help: Vector floating-point instructions per retired slot. A fused multiply-add counts twice.
  - name: fp_arithmetic_ratio
    expr: (scalar + vector) / retired_slots + x87
    help: The scalar, vector and x87 ratios together. It can pass 1.
  - name: fp_unit_utilisation_ratio
    expr: (scalar + vector) / (2 * core_cycles)
    help: Use of the two floating-point ports. It can pass 1, since a fused multiply-add counts twice.
  - name: flops_per_core_cycle
    expr: operations / core_cycles
    help: Floating-point operations per cycle of the physical core.
  - name: instructions_per_core_cycle
    expr: retired / core_cycles
    help: Instructions per cycle of the physical core.
  - name: uops_per_instruction
    expr: retired_slots / retired
    help: Retired micro-operations per instruction.
  - name: turbo_ratio
    expr: thread_cycles / reference_cycles
    help: The clock frequency while running, relative to the nominal one.
  - name: user_utilisation_ratio
    expr: reference_cycles / tsc_ticks
    help: Share of the time spent running in user mode.
