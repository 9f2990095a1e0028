# arch/x86/events/intel/uncore_snbep.c. The slices of the last-level cache, with their home agents.
name: uncore_cha
boxes: 2
formats:
  event: config:0-7
  umask: config:8-15,32-63
  tid_en: config:16
  edge: config:18
  inv: config:23
  thresh: config:24-31
  filter_tid: config1:0-9
