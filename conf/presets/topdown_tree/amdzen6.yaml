# Source: the pmu-events of Linux after 6.12, where Zen 6 first appears.
match: [amdzen6]
define:
  total: 8 * ls_not_halted_cyc
  starved: 8 * "cpu/de_no_dispatch_per_slot.no_ops_from_frontend,cmask=8/"
  flushes: ex_ret_brn_misp + bp_fe_redir.resync
  waiting_for_loads: d_ratio(ex_no_retire.load_not_complete, ex_no_retire.not_complete)
  microcoded: d_ratio(ex_ret_ucode_ops, ex_ret_ops)
tree:
  - {node: frontend_bound, expr: 'd_ratio(de_no_dispatch_per_slot.no_ops_from_frontend, total)'}
  - {node: frontend_bound_by_latency, parent: frontend_bound, expr: 'd_ratio(starved, total)'}
  - {node: frontend_bound_by_bandwidth, parent: frontend_bound, expr: frontend_bound - frontend_bound_by_latency}
  - {node: bad_speculation, expr: 'd_ratio(de_src_op_disp.all - ex_ret_ops, total)'}
  - {node: bad_speculation_from_mispredicts, parent: bad_speculation,
     expr: 'bad_speculation * d_ratio(ex_ret_brn_misp, flushes)'}
  - {node: bad_speculation_from_pipeline_restarts, parent: bad_speculation,
     expr: 'bad_speculation * d_ratio(bp_fe_redir.resync, flushes)'}
  - {node: backend_bound, expr: 'd_ratio(de_no_dispatch_per_slot.backend_stalls, total)'}
  - {node: backend_bound_by_memory, parent: backend_bound, expr: backend_bound * waiting_for_loads}
  - {node: backend_bound_by_cpu, parent: backend_bound, expr: backend_bound * (1 - waiting_for_loads)}
  - {node: smt_contention, expr: 'd_ratio(de_no_dispatch_per_slot.smt_contention, total)'}
  - {node: retiring, expr: 'd_ratio(ex_ret_ops, total)'}
  - {node: retiring_from_fastpath, parent: retiring, expr: retiring * (1 - microcoded)}
  - {node: retiring_from_microcode, parent: retiring, expr: retiring * microcoded}
