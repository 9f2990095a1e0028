"""The Host dashboard."""
import explanations
from panels import Json, Query, dashboard, heatmap, stat, table, timeseries, variable

HOST = 'job="$job", instance="$instance", cluster="$cluster"'
PLACES = ("cpu", "core", "numa", "socket")


def of_host(name: str, *matchers: str) -> str:
    return f"{name}{{{', '.join([HOST, *matchers])}}}"


def current(series: str) -> str:
    """Prometheus keeps a series that has timestamps for five minutes after it has ended."""
    return f"({series} and present_over_time({series}[75s]))"


IPC = of_host("instance:pmu_ipc:ratio_rate1m")
FLOPS = of_host("instance_precision:pmu_flops:rate1m")
TOPDOWN = "instance_category:pmu_topdown:ratio_rate1m"
AVAILABLE = "instance_metric_reason:pmu_metric_available:last"
POWER = "instance_domain:pmu_energy_joules:rate1m"
MEMORY = of_host("instance_direction:pmu_memory_bytes:rate1m")


def ipc_by_place() -> str:
    """Names each series `cpu 007`, `numa 1 cpu_atom` or `host`, as the host's `aggregate` has it.

    Rows are in the order of their names, so the numbers of CPUs and cores are padded. Grafana's interval
    holds a single sample if the data source's scrape interval was left below the job's, hence the second.
    """
    ratios = [f"rate({of_host('pmu_instructions_total')}[{span}]) / (rate({of_host('pmu_cycles_total')}[{span}]) > 0)"
              for span in ("$__rate_interval", "150s")]
    served = f"present_over_time({of_host('pmu_cycles_total')}[75s])"
    expr = f'label_replace(({" or ".join(ratios)}) and {served}, "place", "host", "", "")'
    for label in PLACES:
        expr = f'label_replace({expr}, "place", "{label} $1", "{label}", "(.+)")'
    for _ in range(2):
        expr = f'label_replace({expr}, "place", "$1 0$2", "place", "(cpu|core) (..?)")'
    return f'max by (place) (label_join({expr}, "place", " ", "place", "core_type"))'


def headlines() -> list[Json]:
    def share(category: str) -> str:
        return "max(" + of_host(TOPDOWN, f'category="{category}"') + ")"

    return [
        stat("IPC", explanations.IPC, f"max({IPC})", "none"),
        stat("FLOPS", explanations.FLOPS, f"sum({FLOPS})", "flops"),
        stat("Retiring", explanations.TOPDOWN, share("retiring"), "percentunit", 1),
        stat("Backend bound", explanations.TOPDOWN, share("backend_bound"), "percentunit", 1),
        stat("Cycles", """Cycles a second, over all measured CPUs: how busy the host is. On a nearly idle
             host the ratios describe only its housekeeping.""",
             f"max({of_host('instance:pmu_cycles:rate1m')})", "hertz"),
        stat("Lowest coverage", """The share of the time for which the least counted group holds counters.
             At 100% nothing is estimated.""",
             f"min({of_host('instance_group:pmu_coverage:min_rate1m')})", "percentunit", 0),
    ]


def topdown() -> list[Json]:
    level2 = of_host("instance_category:pmu_topdown_level2:ratio_rate1m")
    return [
        timeseries("Top-down", explanations.TOPDOWN,
                   [Query(f"max by (category) ({of_host(TOPDOWN)})", "{{category}}")], "percentunit",
                   stacked=True, maximum=1),
        timeseries("Top-down, level 2",
                   """Shares of all slots, for each core type; needs the `topdown2` preset. **Memory bound**:
                   improve locality. **Core bound**: shorten chains of dependent operations, avoid division.
                   **Fetch latency**: the code misses the instruction cache or TLB. **Fetch bandwidth**: the
                   decoders cannot keep up. **Branch mispredicts**: make branches predictable. **Machine
                   clears**: look for false sharing. **Heavy operations**: look for microcode, as with
                   denormals. **Light operations** are ordinary work.""",
                   [Query(f'max by (name) (label_join({level2}, "name", " ", "category", "core_type"))',
                          "{{name}}")], "percentunit"),
    ]


def bottlenecks() -> list[Json]:
    cycles = f"sum by (path) ({of_host('instance_path:pmu_bottleneck_cycles:rate1m')})"
    info = of_host("pmu_bottleneck_info")
    places = f"count by (path) ({current(info)} and topk without (node, exported_node, path) (1, timestamp({info})))"
    return [
        table("Bottlenecks now", explanations.BOTTLENECK, ["path"],
              [Query(cycles, "Cycles lost", "hertz"), Query(places, "Places", "none")]),
        timeseries("Cycles lost to each bottleneck", explanations.BOTTLENECK, [Query(cycles, "{{path}}")], "hertz",
                   stacked=True),
    ]


def ipc() -> list[Json]:
    return [
        timeseries("IPC over time", explanations.IPC, [Query(f"max({IPC})", "IPC")], "none"),
        heatmap("IPC by CPU",
                """One row for each CPU, or each core, NUMA node or socket if the host aggregates. Dark is a
                low IPC. A dark row is idle, serves interrupts or runs a job that waits for memory; a dark
                block suggests remote memory. E-cores are darker than P-cores by design.""",
                Query(ipc_by_place(), "{{place}}"), "IPC"),
    ]


def clock() -> list[Json]:
    hertz, busy = (current(of_host(name)) for name in ("pmu_frequency_hertz", "pmu_busy_ratio"))
    mean = f"sum by (core_type) ({hertz} * {busy}) / (sum by (core_type) ({busy} and {hertz}) > 0)"
    return [
        timeseries("Clock",
                   """The clock while not halted; needs the `frequency` preset. The mean is weighted by busy time.
                   If it falls while the host stays busy, look for a power or thermal limit, or for wide vector
                   instructions.""",
                   [Query(mean, "mean {{core_type}}"),
                    Query(f"min by (core_type) ({hertz} and {busy} > 0.5)", "slowest busy {{core_type}}")], "hertz"),
        timeseries("Busy",
                   """The share of the time in which the CPUs were not halted; needs the `frequency` preset.""",
                   [Query(f"avg by (core_type) ({busy})", "busy {{core_type}}")], "percentunit", maximum=1),
    ]


def estimates() -> list[Json]:
    coverage = f"max by (group) ({of_host('instance_group:pmu_coverage:min_rate1m')})"
    error = f"max by (metric) ({of_host('instance_metric:pmu_estimate_error:ratio')})"
    return [
        timeseries("FLOPS by precision", explanations.FLOPS,
                   [Query(f"sum by (precision) ({FLOPS})", "{{precision}}")], "flops", stacked=True),
        timeseries("Coverage",
                   """The share of the time for which each group holds counters, at its worst place. The rest is
                   estimated. A steady group needs little, so judge it by the error beside it.
                   `pmustatd doctor` says if another program is using counters.""",
                   [Query(coverage, "{{group}}")], "percentunit", maximum=1),
        timeseries("Estimate error",
                   """The relative standard error of each metric over the daemon's `window`, weighted by each
                   CPU's activity; 0 for what is always counted. Disregard changes of less than twice this.
                   To lower it, shorten `slice` or count fewer events.""",
                   [Query(error, "{{metric}}")], "percentunit"),
    ]


def supply() -> list[Json]:
    return [
        timeseries("Power",
                   """Watts over all sockets; needs the `power` preset. Domains overlap, since the package
                   includes the cores, so do not add them up.""",
                   [Query(f"sum by (domain) ({of_host(POWER)})", "{{domain}}")], "watt"),
        timeseries("Memory bandwidth",
                   """Bytes a second through the memory controllers of all sockets; needs the `memory` preset.
                   If it is near the platform's limit while the host is backend bound, more threads will not
                   help: move less data.""",
                   [Query(f"sum by (direction) ({MEMORY})", "{{direction}}")], "Bps", stacked=True),
    ]


def efficiency() -> list[Json]:
    # The divisors cover every core, so FLOPs that only one core type can count would give too low a ratio.
    uncounted = of_host(AVAILABLE, 'metric="flops"')
    flops = f"sum({FLOPS} unless on (job, instance) {uncounted} == 0)"
    package = of_host(POWER, 'domain="package"')
    caveat = "Absent where a core type cannot count FLOPs, and too low if `cpus:` leaves busy CPUs out."
    return [
        timeseries("FLOPS per watt",
                   f"""FLOPS of all precisions over the packages' power. Wider vectors and fewer stalls raise
                   it. {caveat}""",
                   [Query(f"{flops} / (sum({package}) > 0)", "FLOPS per watt")], "flops"),
        timeseries("Arithmetic intensity",
                   f"""FLOPs for each byte to or from memory. Below the host's peak FLOPS over its peak
                   bandwidth, memory is the limit: reuse data while it is in the cache. {caveat}""",
                   [Query(f"{flops} / (sum({MEMORY}) > 0)", "FLOPs per byte")], "none"),
    ]


def facts() -> list[Json]:
    status = ["metric", "reason", "core_type"]
    cpu = ["vendor", "microarchitecture", "model_name"]
    return [
        table("What is measured", f"Why a panel is empty. {explanations.REASONS}", status,
              [Query(f"max by ({', '.join(status)}) ({of_host(AVAILABLE)})", "")], descending=False),
        table("CPU", "The microarchitecture decides which events and formulas are used.", cpu,
              [Query(f"max by ({', '.join(cpu)}) ({of_host('pmu_cpu_info')})", "")]),
    ]


def build() -> Json:
    variables = [variable("job", "Job", "pmu_cpu_info"),
                 variable("instance", "Host", 'pmu_cpu_info{job="$job"}'),
                 variable("cluster", "Cluster", 'pmu_cpu_info{job="$job", instance="$instance"}')]
    rows: list[str | tuple[int, list[Json]]] = [
        (4, headlines()), (9, topdown()), (8, bottlenecks()), (10, ipc()), (8, clock()),
        "FLOPS, and how far to trust the estimates", (8, estimates()),
        "Efficiency", (8, supply()), (8, efficiency()), "This host", (8, facts())]
    return dashboard("Host", "Where one host's cycles go.", variables, rows)
