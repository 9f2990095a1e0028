# arch/x86/events/intel/uncore_snbep.c. Each half of a DDR5 channel is counted apart. A CAS command moves 64 bytes.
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
  cas_count_read_sch0: event=0x05,umask=0xcf
  cas_count_read_sch1: event=0x06,umask=0xcf
  cas_count_write_sch0: event=0x05,umask=0xf0
  cas_count_write_sch1: event=0x06,umask=0xf0
