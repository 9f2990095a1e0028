# arch/x86/events/intel/uncore_snbep.c. The links between sockets.
name: uncore_qpi
boxes: 2
formats:
  event: config:0-7,21
  umask: config:8-15
  edge: config:18
  inv: config:23
  thresh: config:24-31
