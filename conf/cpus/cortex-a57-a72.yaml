ids: [arm-410FD070, arm-410FD080]
cores:
  - names: cortex-a57-a72
    counters: 6
