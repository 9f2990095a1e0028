# x86 outside a VM, on no counter. While a CPU is not halted, APERF ticks with its clock and MPERF with the TSC.
# The TSC's rate is taken from cpu-clock, which unlike `seconds` adds up over a place's CPUs as the TSC does.
metrics:
  - name: frequency_hertz
    expr: '"msr/aperf/" / "msr/mperf/" * "msr/tsc/" / cpu-clock * 1e9'
  - name: busy_ratio
    expr: min(1, "msr/mperf/" / "msr/tsc/")
