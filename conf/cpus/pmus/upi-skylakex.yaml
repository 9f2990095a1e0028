# arch/x86/events/intel/uncore_snbep.c. The links between sockets.
name: uncore_upi
boxes: 2
formats:
  event: config:0-7
  umask: config:8-15,32-43,45-55
  edge: config:18
  inv: config:23
  thresh: config:24-31
