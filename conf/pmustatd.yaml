# pmustatd's config. Every key is optional, and those that are not commented out have their defaults.
# See `man 5 pmustatd.yaml`. `pmustatd check` validates this file and prints the plan.

# Loopback, because counters are a side channel. ":10380" is every address. A change takes a restart.
listen: ["127.0.0.1:10380"]

# auto is every CPU that is online and not isolated. Or all, or a list such as 0-15,32.
cpus: auto

# One set of series for each cpu, core, numa, socket or host.
aggregate: cpu

# The mean time for which a rotating group holds the counters. Changing groups get more, and steady ones less.
slice: 100ms

# The time that the gauges cover.
window: 10s

# With timer, pmustatd rotates the groups. With kernel, it enables all of them, and only reads.
multiplex: timer

# With the timer, hand the rotation to the kernel on a CPU for as long as its estimates are poor.
adaptive: true

# Make room on a CPU while a job that may run there counts its own events, as under `perf stat -- job` or PAPI.
yield: true

# General counters to leave unused on each CPU, for such jobs where the daemon cannot yield.
reserve: 0

# There are also bottleneck, topdown_tree, topdown2, cache, branch, frequency, power and memory.
presets: [ipc, flops, topdown, system]

# Vendors' files or trees of events. Their names take precedence over the built-in ones.
#catalogs: [/opt/perfmon]

# Metrics of those catalogs, by name, pattern or group. `pmustatd list --metrics` prints them.
#vendor_metrics: [cpi, Branches]

# Your own events, served as pmu_events_total. `pmustatd list` prints the names.
#groups:
#  - name: llc
#    match: [sapphirerapids, emeraldrapids]
#    weight: 2
#    events:
#      - LONGEST_LAT_CACHE.MISS
#      - name: l1_stall_cycles
#        event: cpu/event=0x48,umask=0x1,cmask=1/u
#  - name: scheduler
#    always: true
#    events: [context-switches, page-faults]

# Your own formulas, each served as pmu_NAME.
#metrics:
#  - name: llc_misses_per_kilo_instruction
#    match: [sapphirerapids, emeraldrapids]
#    expr: 1000 * LONGEST_LAT_CACHE.MISS / instructions
#    help: Last-level cache misses per 1000 instructions.
#    type: gauge

# Counters for each service, job or pod.
#cgroups:
#  kinds: [systemd]                 # also: slurm, kubernetes
#  include: ["user.slice/user-*.slice"]
#  presets: [ipc, flops, topdown]   # also: topdown2, cache, branch
#  limit: 1000
