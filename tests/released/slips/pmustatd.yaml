presets: []
catalogs: [catalog.tsv]
groups:
  - name: good
    events: [cs, OURS.PLAIN]
  - name: slips
    events: ["inst_retird:any", "l2_rqsts:mis", "cpuu/event=0x3c/", "gpu/config=1/", "imc/name=box/"]
  - name: elsewhere
    match: [haswell]
    events: ["mem_load_retired:mis"]
metrics:
  - {name: slipped, expr: "cs / 'msrr/tsc/'"}
