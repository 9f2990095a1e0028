# arch/x86/events/rapl.c. A count is 2^-32 J.
name: power
formats:
  event: config:0-7
scale: 2.3283064365386962890625e-10
unit: Joules
aliases:
  energy-pkg: event=0x02
