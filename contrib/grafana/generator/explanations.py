"""Panel descriptions that more than one dashboard uses."""

IPC = """Instructions per cycle: all instructions over all cycles in which a CPU was not halted. Below about
1, code mostly waits, usually for memory; above 2 it mostly computes. Compare only like work on like CPUs,
and remember that a spin lock has a fine IPC. When it falls, see which top-down category grew."""

FLOPS = """Floating-point operations a second. A fused multiply-add is two, and each vector lane counts.
`mixed` is from CPUs that cannot tell precisions apart. CPUs without FLOP events, such as Haswell and the
E-cores of a hybrid, add nothing. If it is far below the peak, check that the hot loops are vectorised."""

TOPDOWN = """What became of the pipeline's slots. **Retiring** did useful work. **Backend bound** waited for
data or for an execution unit: look at cache misses, NUMA placement and huge pages. **Frontend bound** had no
instruction ready: try profile-guided optimisation, and huge pages for code. **Bad speculation** was thrown
away after a wrong guess: look for unpredictable branches. **SMT contention** (AMD) went to the core's other
thread. Start with the largest that is not retiring."""

BOTTLENECK = """Needs the `bottleneck` or `topdown_tree` preset. Each place of a host's `aggregate` has one path
down the vendor's top-down tree. It costs that place's cycles times the share of its last node, which below
level 2 is the vendor's estimate. `pmustatd why` on the host says what to try."""

WASTE = """Wasted cycles are those that were allocated and left idle, and with `topdown` in `cgroups.presets`
also those that were used and did not retire. An allocation is a cpuset or a CPU limit. If most is idle, ask for
fewer CPUs; if most is stalled, profile."""

REASONS = """`no_pmu`: the kernel offers no counters, as in most virtual machines. `unsupported_cpu`: this CPU
has no such events. `not_permitted`: the daemon lacks a capability. `not_scheduled`: another program holds the
counters. `paused`, `yielded`: they are lent out. The host's status page and `pmustatd doctor` give the
fix."""
