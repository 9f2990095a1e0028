# x86 guests, which lack APERF and MPERF. Reference cycles tick with the TSC while the CPU is not halted. Time
# that the hypervisor takes is not busy.
metrics:
  - name: frequency_hertz
    expr: cycles / ref-cycles * "msr/tsc/" / cpu-clock * 1e9
  - name: busy_ratio
    expr: min(1, ref-cycles / "msr/tsc/")
