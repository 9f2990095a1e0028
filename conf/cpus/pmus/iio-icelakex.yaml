# arch/x86/events/intel/uncore_snbep.c. The PCIe root ports.
name: uncore_iio
boxes: 2
formats:
  event: config:0-7
  umask: config:8-15
  edge: config:18
  inv: config:23
  thresh: config:24-35
  ch_mask: config:36-47
  fc_mask: config:48-50
