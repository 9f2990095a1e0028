cgroups:
  include: ["system.slice/*.service"]
  presets: [ipc, flops]
  limit: 1000
