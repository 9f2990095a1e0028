# arch/x86/events/amd/uncore.c.
name: amd_l3
formats:
  event: config:0-7
  umask: config:8-15
  slicemask: config:48-51
  threadmask: config:56-63
