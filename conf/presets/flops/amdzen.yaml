# Event 0x03 counts SSE and AVX operations, a fused multiply-add as two, and takes a pair of counters. The
# four low bits of its umask are add, multiply, divide and multiply-add. Linux's fp_ret_sse_avx_ops.all is
# not used, since it sets further bits on Zen 2 and 3. Source: Linux's pmu-events.
metrics:
  # Zen 5 and 6 can select a precision, but that would take five pairs of counters.
  - name: flops_total
    labels: {precision: mixed}
    match: [amdzen2, amdzen3, amdzen5, amdzen6]
    expr: '"cpu/event=0x03,umask=0x0f/"'
  # The fifth bit adds BF16 multiply-add.
  - name: flops_total
    labels: {precision: mixed}
    match: [amdzen4]
    expr: '"cpu/event=0x03,umask=0x1f/"'
  # Zen 1 has the same four bits again, for double precision.
  - name: flops_total
    labels: {precision: double}
    match: [amdzen1]
    expr: '"cpu/event=0x03,umask=0xf0/"'
  - name: flops_total
    labels: {precision: single}
    match: [amdzen1]
    expr: '"cpu/event=0x03,umask=0x0f/"'
