# As 2-aperf.yaml, but here APERF and MPERF tick once in 1024 cycles. Source: Linux's turbostat.
match: [knightslanding]
metrics:
  - name: frequency_hertz
    expr: '"msr/aperf/" / "msr/mperf/" * "msr/tsc/" / cpu-clock * 1e9'
  - name: busy_ratio
    expr: min(1, 1024 * "msr/mperf/" / "msr/tsc/")
