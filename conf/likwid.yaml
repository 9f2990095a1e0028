# What `pmustatd import` needs to know of LIKWID's words. Of the entries that match a CPU, the first that has a
# name decides.
#
# directories  LIKWID's directories of groups, with their CPU.
# units        The PMU behind a counter such as MBOX3C0. A group that has `boxes` boxes or more has them all.
#              `prefix` makes the vendor's name of an event. Under `wide_umask`, MATCH0 extends the umask.
# events       Names that are not the vendor's with _ for each dot: a name, terms, or a whole spelling. An
#              uncore event goes by UNIT.NAME.
directories:
  haswell: haswell
  haswellEP: haswellx
  broadwell: broadwell
  broadwellD: broadwellde
  broadwellEP: broadwellx
  skylake: skylake
  skylakeX: skylakex
  CLX: cascadelakex
  ICL: icelake
  ICX: icelakex
  TGL: tigerlake
  RKL: rocketlake
  SPR: sapphirerapids
  EMR: emeraldrapids
  GNR: graniterapids
  SRF: sierraforest
  goldmont: goldmont
  zen: amdzen1
  zen2: amdzen2
  zen3: amdzen3
  zen4: amdzen4
  zen4c: amdzen4
  zen5: amdzen5
  arm8_n1: neoverse-n1
  nvidia_grace: neoverse-v2
  arm64fx: a64fx
  power9: power9

cpus:
  - match: [graniterapids, sierraforest]
    units:
      MBOX: {pmu: uncore_imc, boxes: 12, prefix: UNC_M_}
      CBOX: {pmu: uncore_cha, boxes: 126, prefix: UNC_CHA_, wide_umask: true}
  - match: [sapphirerapids, emeraldrapids, graniterapids, sierraforest]
    units:
      MBOX: {pmu: uncore_imc, boxes: 8, prefix: UNC_M_}
      HBM: {pmu: uncore_hbm, boxes: 16}
      CBOX: {pmu: uncore_cha, boxes: 56, prefix: UNC_CHA_, wide_umask: true}
      UPI: {pmu: uncore_upi, boxes: 4, prefix: UNC_UPI_, wide_umask: true}
      M2M: {pmu: uncore_m2m}
  - match: [sapphirerapids, emeraldrapids, graniterapids]
    events:
      ARITH_FPDIV_COUNT: ARITH.FPDIV_ACTIVE,edge
      ARITH_IDIV_COUNT: ARITH.IDIV_ACTIVE,edge
      ARITH_DIV_COUNT: ARITH.DIV_ACTIVE,edge
      ICACHE_TAG_MISS: event=0x83,umask=0x02
      L2_TRANS_L1D_WB: event=0x23,umask=0x10
      L2_TRANS_ALL_REQUESTS: event=0x23,umask=0x80
      OFFCORE_RESPONSE_0_OPTIONS: event=0x2a,umask=0x01
      OFFCORE_RESPONSE_1_OPTIONS: event=0x2b,umask=0x01
      HBM.CAS_COUNT_RD: event=0x05,umask=0xcf
      HBM.CAS_COUNT_WR: event=0x05,umask=0xf0
      M2M.M2M_CLOCKTICKS: event=0x01

  - match: [icelakex]
    units:
      MBOX: {pmu: uncore_imc, boxes: 8, prefix: UNC_M_}
      CBOX: {pmu: uncore_cha, boxes: 40, prefix: UNC_CHA_, wide_umask: true}
      QBOX: {pmu: uncore_upi, boxes: 3, prefix: UNC_UPI_, wide_umask: true}
    events:
      ARITH_DIVIDER_COUNT: ARITH.DIVIDER_ACTIVE,edge
      L2_TRANS_L1D_WB: event=0xf0,umask=0x10
      L2_TRANS_ALL_REQUESTS: event=0xf0,umask=0x80

  - match: [skylakex, cascadelakex]
    units:
      MBOX: {pmu: uncore_imc, boxes: 6, prefix: UNC_M_}
      CBOX: {pmu: uncore_cha, boxes: 28, prefix: UNC_CHA_}
      SBOX: {pmu: uncore_upi, boxes: 3, prefix: UNC_UPI_}
  - match: [skylake, skylakex, cascadelakex]
    events:
      ARITH_DIVIDER_COUNT: ARITH.DIVIDER_ACTIVE,edge
      CYCLE_ACTIVITY_CYCLES_L1D_PENDING: CYCLE_ACTIVITY.CYCLES_L1D_MISS
      CYCLE_ACTIVITY_CYCLES_L2_PENDING: CYCLE_ACTIVITY.CYCLES_L2_MISS
      CYCLE_ACTIVITY_CYCLES_LDM_PENDING: CYCLE_ACTIVITY.CYCLES_MEM_ANY
      CYCLE_ACTIVITY_CYCLES_NO_EXECUTE: CYCLE_ACTIVITY.STALLS_TOTAL
      CYCLE_ACTIVITY_STALLS_L1D_PENDING: CYCLE_ACTIVITY.STALLS_L1D_MISS
      CYCLE_ACTIVITY_STALLS_L2_PENDING: CYCLE_ACTIVITY.STALLS_L2_MISS
      CYCLE_ACTIVITY_STALLS_LDM_PENDING: CYCLE_ACTIVITY.STALLS_MEM_ANY
      DTLB_LOAD_MISSES_CAUSES_A_WALK: DTLB_LOAD_MISSES.MISS_CAUSES_A_WALK
      DTLB_STORE_MISSES_CAUSES_A_WALK: DTLB_STORE_MISSES.MISS_CAUSES_A_WALK
      ITLB_MISSES_CAUSES_A_WALK: ITLB_MISSES.MISS_CAUSES_A_WALK
      L1D_M_EVICT: event=0x51,umask=0x04
      L2_TRANS_ALL_REQUESTS: event=0xf0,umask=0x80

  - match: [haswellx, broadwellx]
    units:
      MBOX: {pmu: uncore_imc, boxes: 8, prefix: UNC_M_}
      CBOX: {pmu: uncore_cbox, boxes: 18, prefix: UNC_C_}
      QBOX: {pmu: uncore_qpi, boxes: 2, prefix: UNC_Q_}
      BBOX: {pmu: uncore_ha, boxes: 2, prefix: UNC_H_}
    events:
      MBOX.CAS_COUNT_RD: event=0x04,umask=0x03
      MBOX.CAS_COUNT_WR: event=0x04,umask=0x0c
  - match: [haswell, haswellx, broadwell, broadwellde, broadwellx, skylake, skylakex, cascadelakex, icelake, icelakex,
            tigerlake, rocketlake]
    events:
      OFFCORE_RESPONSE_0_OPTIONS: event=0xb7,umask=0x01
      OFFCORE_RESPONSE_1_OPTIONS: event=0xbb,umask=0x01

  - match: [amdzen5]
    events:
      DISPATCH_STALLS_PER_SLOT_BACKEND: de_no_dispatch_per_slot.backend_stalls
      DISPATCH_STALLS_PER_SLOT_FRONTEND: de_no_dispatch_per_slot.no_ops_from_frontend
      DISPATCH_STALLS_PER_SLOT_OTHER_SMT_THREAD: de_no_dispatch_per_slot.smt_contention
      L2_PF_HIT_IN_L2_ALL: l2_pf_hit_l2.l1_dc_l2_hwpf
      L2_PF_HIT_IN_L3_ALL: l2_pf_miss_l2_hit_l3.l1_dc_l2_hwpf
      L2_PF_MISS_IN_L3_ALL: l2_pf_miss_l2_l3.l1_dc_l2_hwpf
      REQUESTS_TO_L2_GRP1_RD_ANY: l2_request_g1.all_no_prefetch
      RETIRED_SSE_AVX_FLOPS_ALL_BF16: fp_ret_sse_avx_ops.bfloat16_flops
      RETIRED_SSE_AVX_FLOPS_ALL_DP_PACKED: fp_ret_sse_avx_ops.packed_double_flops
      RETIRED_SSE_AVX_FLOPS_ALL_DP_SCALAR: fp_ret_sse_avx_ops.scalar_double_flops
      RETIRED_SSE_AVX_FLOPS_ALL_SP_PACKED: fp_ret_sse_avx_ops.packed_single_flops
      RETIRED_SSE_AVX_FLOPS_ALL_SP_SCALAR: fp_ret_sse_avx_ops.scalar_single_flops
      UOPS_DISP_FROM_ANY: de_src_op_disp.all
  - match: [amdzen4]
    events:
      ANY_DATA_CACHE_FILLS_ALL: event=0x44,umask=0xdf
      ANY_DATA_CACHE_FILLS_LOCAL_ALL: event=0x44,umask=0x0f
      ANY_DATA_CACHE_FILLS_REMOTE_ALL: event=0x44,umask=0xd0
      HWPREF_DATA_CACHE_FILLS_LOCAL_ALL: event=0x5a,umask=0x0f
      HWPREF_DATA_CACHE_FILLS_REMOTE_DRAM: ls_hw_pf_dc_fills.dram_io_far
      L2_PF_HIT_IN_L2: l2_pf_hit_l2.all
      L2_PF_HIT_IN_L3: l2_pf_miss_l2_hit_l3.all
      L2_PF_MISS_IN_L3: l2_pf_miss_l2_l3.all
      RETIRED_SSE_AVX_FLOPS_ALL: fp_ret_sse_avx_ops.all
  - match: [amdzen4, amdzen5]
    units:
      UMC: {pmu: amd_umc, boxes: 12}
    events:
      IC_TAG_ANY: ic_tag_hit_miss.all_instruction_cache_accesses
      L1_DTLB_MISS_ANY_L2_MISS: ls_l1_d_tlb_miss.all_l2_miss
      L1_ITLB_MISS_L2_ITLB_MISS_ANY: bp_l1_tlb_miss_l2_tlb_miss.all
      CPMC.L3_LOOKUP_STATE_ALL_TYPES: l3_lookup_state.all_coherent_accesses_to_l3
      CPMC.L3_LOOKUP_STATE_MISS: l3_lookup_state.l3_miss
      UMC.CAS_CMD_RD: umc_cas_cmd.rd
      UMC.CAS_CMD_WR: umc_cas_cmd.wr
  - match: [amdzen3]
    events:
      L2_PF_HIT_IN_L2: l2_cache_hits_from_l2_hwpf
      L2_PF_HIT_IN_L3: l2_pf_miss_l2_hit_l3
      L2_PF_MISS_IN_L3: l2_pf_miss_l2_l3
  - match: [amdzen2, amdzen3]
    events:
      ICACHE_FETCHES: ic_fw32
      L1_DTLB_MISS_ANY_L2_MISS: l2_dtlb_misses
      RETIRED_SSE_AVX_FLOPS_ALL: event=0x03,umask=0x0f
  - match: [amdzen2, amdzen3, amdzen4, amdzen5]
    units:
      CPMC: {pmu: amd_l3}
      DFC: {pmu: amd_df}
    events:
      CORE_TO_L2_CACHE_REQUESTS_HITS: l2_cache_req_stat.ic_dc_hit_in_l2
      CPU_CLOCKS_UNHALTED: ls_not_halted_cyc
      DATA_CACHE_ACCESSES: event=0x40
      DIV_BUSY_CYCLES: ex_div_busy
      DIV_OP_COUNT: ex_div_count
      ICACHE_L2_REFILLS: ic_cache_fill_l2
      ICACHE_SYSTEM_REFILLS: ic_cache_fill_sys
      L1_DTLB_MISS_ANY_L2_HIT: event=0x45,umask=0x0f
      L1_ITLB_MISS_L2_ITLB_HIT: event=0x84
      L2_CACHE_MISS_AFTER_L1_MISS: l2_cache_req_stat.ic_dc_miss_in_l2
      LS_DISPATCH_LOADS: ls_dispatch.ld_dispatch
      LS_DISPATCH_STORES: ls_dispatch.store_dispatch
      LS_DISPATCH_LOAD_OP_STORES: ls_dispatch.ld_st_dispatch
      REQUESTS_TO_L2_GRP1_ALL_NO_PF: l2_request_g1.all_no_prefetch
      RETIRED_BRANCH_INSTR: ex_ret_brn
      RETIRED_INSTRUCTIONS: ex_ret_instr
      RETIRED_MISP_BRANCH_INSTR: ex_ret_brn_misp
      RETIRED_UOPS: event=0xc1

  # What LIKWID counts on FIXC, TMA and PWR, on any CPU.
  - events:
      INSTR_RETIRED_ANY: instructions
      CPU_CLK_UNHALTED_CORE: cycles
      CPU_CLK_UNHALTED_REF: ref-cycles
      TOPDOWN_SLOTS: slots
      RETIRING: topdown-retiring
      BAD_SPECULATION: topdown-bad-spec
      FRONTEND_BOUND: topdown-fe-bound
      BACKEND_BOUND: topdown-be-bound
      HEAVY_OPS: topdown-heavy-ops
      BR_MISPREDICT: topdown-br-mispredict
      FETCH_LATENCY: topdown-fetch-lat
      MEM_BOUND: topdown-mem-bound
      ACTUAL_CPU_CLOCK: msr/aperf/
      APERF: msr/aperf/
      MAX_CPU_CLOCK: msr/mperf/
      MPERF: msr/mperf/
      PWR_PKG_ENERGY: power/energy-pkg/
      PWR_PP0_ENERGY: power/energy-cores/
      PWR_PP1_ENERGY: power/energy-gpu/
      PWR_DRAM_ENERGY: power/energy-ram/
      PWR_PLATFORM_ENERGY: power/energy-psys/
      RAPL_PKG_ENERGY: power/energy-pkg/
      RAPL_CORE_ENERGY: power_core/energy-core/
