# Arm Neoverse V3, and V3AE.
ids: [arm-410FD840, arm-410FD830]
cores:
  - names: neoverse-v3
    counters: 6
    width: 10
