# arch/x86/events/amd/uncore.c. The memory controllers.
name: amd_umc
boxes: 2
formats:
  event: config:0-7
  rdwrmask: config:8-9
