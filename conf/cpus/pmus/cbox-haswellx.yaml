# arch/x86/events/intel/uncore_snbep.c. The slices of the last-level cache.
name: uncore_cbox
boxes: 2
formats:
  event: config:0-7
  umask: config:8-15
  edge: config:18
  tid_en: config:19
  thresh: config:24-31
  filter_tid: config1:0-5
  filter_link: config1:6-8
  filter_state: config1:17-23
  filter_nid: config1:32-47
  filter_opc: config1:52-60
  filter_nc: config1:62
  filter_c6: config1:61
  filter_isoc: config1:63
