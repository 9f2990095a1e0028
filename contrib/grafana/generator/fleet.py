"""The Fleet dashboard. It reads no per-CPU series, so its cost does not depend on the size of the hosts."""
import explanations
from panels import HOST_LABELS, Json, Query, dashboard, stat, table, timeseries, variable

JOBS = 'job=~"$job"'
CHOSEN = f'{{{JOBS}, microarchitecture=~"$microarchitecture"}}'
INSTRUCTIONS = f"microarchitecture:pmu_instructions:rate1m{CHOSEN}"
CYCLES = f"microarchitecture:pmu_cycles:rate1m{CHOSEN}"
FLOPS = f"microarchitecture_precision:pmu_flops:rate1m{CHOSEN}"
SLOTS = f"microarchitecture_category:pmu_topdown_slots:rate1m{CHOSEN}"
UP = f"instance:pmustatd_up:last{{{JOBS}}}"
CPUS = f"topk without (microarchitecture) (1, max without (vendor, model_name, smt) (pmu_cpu_info{CHOSEN}))"


def headlines() -> list[Json]:
    def share(category: str) -> str:
        return f'sum({SLOTS[:-1]}, category="{category}"}}) / (sum({SLOTS}) > 0)'

    return [
        stat("Hosts", "Hosts that answer, whether or not they can measure anything.",
             f"count({CPUS} and ignoring (microarchitecture) {UP} == 1)", "none", 0),
        stat("Hosts down", "Daemons of the chosen jobs that do not answer, whatever their CPU.",
             f"sum(1 - {UP})", "none", 0),
        stat("IPC", explanations.IPC, f"sum({INSTRUCTIONS}) / (sum({CYCLES}) > 0)", "none"),
        stat("FLOPS", explanations.FLOPS, f"sum({FLOPS})", "flops"),
        stat("Retiring", explanations.TOPDOWN, share("retiring"), "percentunit", 1),
        stat("Backend bound", explanations.TOPDOWN, share("backend_bound"), "percentunit", 1),
    ]


def trends() -> list[Json]:
    ipc = f"sum by (microarchitecture) ({INSTRUCTIONS}) / (sum by (microarchitecture) ({CYCLES}) > 0)"
    return [
        timeseries("FLOPS by precision", explanations.FLOPS,
                   [Query(f"sum by (precision) ({FLOPS})", "{{precision}}")], "flops", stacked=True),
        timeseries("IPC by microarchitecture", explanations.IPC, [Query(ipc, "{{microarchitecture}}")],
                   "none"),
    ]


def topdown() -> Json:
    shares = f"sum by (category) ({SLOTS}) / on () group_left () (sum({SLOTS}) > 0)"
    one = timeseries("Top-down: $microarchitecture", explanations.TOPDOWN, [Query(shares, "{{category}}")],
                     "percentunit", stacked=True, maximum=1)
    return {**one, "repeat": "microarchitecture", "repeatDirection": "h", "maxPerRow": 3}


def bottlenecks() -> list[Json]:
    cycles = f"sum by (path) (microarchitecture_path:pmu_bottleneck_cycles:rate1m{CHOSEN})"
    hosts = f"instance_path:pmu_bottleneck_cycles:rate1m{CHOSEN}"
    return [
        table("What each bottleneck costs", explanations.BOTTLENECK, ["path"],
              [Query(cycles, "Cycles lost", "hertz"),
               Query(f"{cycles} / on () group_left () (sum({CYCLES}) > 0)", "Share of all cycles", "percentunit"),
               Query(f"count by (path) ({hosts})", "Hosts", "none")]),
        timeseries("Cycles lost to each bottleneck", explanations.BOTTLENECK, [Query(cycles, "{{path}}")], "hertz",
                   stacked=True),
    ]


def outliers() -> list[Json]:
    columns = [*HOST_LABELS, "microarchitecture"]
    host = ", ".join(columns)
    losses = f'instance_category:pmu_topdown:ratio_rate1m{CHOSEN[:-1]}, category!~"retiring|smt_contention"}}'
    lost = (f"topk(20, max by ({host}, category) (topk without (category) (1, {losses})"
            f" * ignoring (category) group_left instance:pmu_cycles:rate1m{CHOSEN}))")
    peers = f"bottomk(20, max by ({host}) (instance:pmu_ipc_to_peers:ratio_rate1m{CHOSEN}))"
    return [
        table("Most cycles lost, and to what",
              """Each host's largest top-down loss, times its cycles a second, so that busy hosts come first
              and idle ones last. Tuning pays most at the top. Click a host to see it over time.""",
              [*columns, "category"], [Query(lost, "Cycles lost", "hertz")]),
        table("Lowest IPC against peers",
              """A busy host's IPC over that of the other hosts in its job with the same CPU model. Far below
              100% on the same work points to NUMA placement, memory or firmware. Click a host, and compare
              its top-down with a peer's.""",
              columns, [Query(peers, "IPC against peers", "percentunit")],
              descending=False, empty="Needs four busy hosts with the same CPU"),
    ]


def unavailable() -> list[Json]:
    missing = (f"(instance_metric_reason:pmu_metric_available:last{{{JOBS}}} == 0)"
               f" * ignoring (metric, reason, core_type, microarchitecture) group_left (microarchitecture) {CPUS}")
    what = ["metric", "reason", "microarchitecture", "core_type"]
    where = [*HOST_LABELS, "metric", "reason", "core_type"]
    return [
        table("Unavailable, and why",
              f"What is listed here is left out of the panels above. {explanations.REASONS}",
              what, [Query(f"count by ({', '.join(what)}) ({missing})", "Hosts", "none")],
              empty="Everything is measured"),
        table("Unavailable, and where", f"Up to 20 hosts for each metric and reason. {explanations.REASONS}",
              where, [Query(f"topk by (metric, reason) (20, count by ({', '.join(where)}) ({missing}))", "")],
              descending=False, empty="Everything is measured"),
    ]


def build() -> Json:
    variables = [variable("job", "Job", "pmu_cpu_info", multi=True, include_all=True),
                 variable("microarchitecture", "Microarchitecture", f"pmu_cpu_info{{{JOBS}}}", multi=True,
                          include_all=True)]
    rows: list[str | tuple[int, list[Json]]] = [
        (4, headlines()), (8, trends()), "Top-down by microarchitecture", (8, [topdown()]),
        "Bottlenecks", (9, bottlenecks()), "Outliers", (10, outliers()),
        "What is not measured", (10, unavailable())]
    # The other dashboards take one job, and cannot be given All.
    return dashboard("Fleet", "Which hosts waste their cycles, and why.", variables, rows,
                     share_variables=False)
