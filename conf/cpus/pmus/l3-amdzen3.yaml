# arch/x86/events/amd/uncore.c.
name: amd_l3
formats:
  event: config:0-7
  umask: config:8-15
  coreid: config:42-44
  enallslices: config:46
  enallcores: config:47
  sliceid: config:48-50
  threadmask: config:56-57
