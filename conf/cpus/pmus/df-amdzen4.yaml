# arch/x86/events/amd/uncore.c. The data fabric.
name: amd_df
formats:
  event: config:0-7,32-37
  umask: config:8-15,24-27
