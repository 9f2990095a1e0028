groups:
  - name: llc
    match: [sapphirerapids, emeraldrapids]
    weight: 2
    events:
      - LONGEST_LAT_CACHE.MISS
      - name: l1_stall_cycles
        event: cpu/event=0x48,umask=0x1,cmask=1/u
