# Arm Neoverse N2, and Microsoft's Cobalt 100. It shares its events with V2, but not its formulas.
ids: [arm-410FD490, arm-6D0FD490]
also_called: neoverse-n2-v2
cores:
  - names: neoverse-n2-v2
    counters: 6
    width: 5
