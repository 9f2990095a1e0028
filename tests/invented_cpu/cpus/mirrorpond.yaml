# A CPU that nobody makes, with three types of core. The simulation gives it the hardware of its model number.
ids: [intel-31-97]
cores:
  - pmu: cpu_core
    names: alderlake/cpu_core
    counters: 8
    width: 6
    features: [smt, restricted_codes]
    events:
      MATH.DOUBLE_1: 0x01c7
      MATH.DOUBLE_2: 0x04c7
      MATH.DOUBLE_4: 0x10c7
  - pmu: cpu_atom
    counters: 6
    events:
      SLOTS.USED: 0x00c2
      SLOTS.STARVED: 0x0071
      SLOTS.BLOCKED: 0x0074
  - pmu: cpu_lowpower
    counters: 6
    formats:
      nap: config:40
    aliases:
      naps: event=0x3c,nap=1
    events:
      SLOTS.USED: [0x00c2, 0, 0x3]
      SLOTS.STARVED: 0x0071
      SLOTS.BLOCKED: 0x0074
pmus: [msr, rapl-client]
