# arch/x86/events/intel/uncore_snbep.c. A CAS command moves 64 bytes.
name: uncore_imc
boxes: 2
formats:
  event: config:0-7
  umask: config:8-15
  edge: config:18
  inv: config:23
  thresh: config:24-31
scale: 6.103515625e-5
unit: MiB
aliases:
  cas_count_read: event=0x04,umask=0x0f
  cas_count_write: event=0x04,umask=0x30
