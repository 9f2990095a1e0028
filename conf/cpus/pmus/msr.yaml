# arch/x86/events/msr.c
name: msr
per_cpu: true
formats:
  event: config:0-63
aliases:
  tsc: event=0x00
  aperf: event=0x01
  mperf: event=0x02
