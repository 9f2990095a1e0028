"""The Workloads dashboard: counters by cgroup, summed over the chosen hosts."""
import explanations
from panels import Json, Query, dashboard, table, timeseries, variable

HOSTS = '{job="$job", cluster=~"$cluster", instance=~"$instance"}'
NEEDS = "Needs the `cgroups:` key. What a cgroup did before its first scrape, or during a pause, is left out."


def rise(series: str) -> str:
    return f"{series} - {series} offset 75s"


def rate(family: str) -> str:
    """Taken as the recording rules take theirs. Absent across a restart, or a pause, which stops all metrics."""
    ok = f'pmu_metric_available{HOSTS[:-1]}, metric="cgroups", reason="ok"}}'
    seconds = f"timestamp({ok}) - timestamp({ok} offset 75s) > 0"
    gap = (f"min without (metric) ({rise('pmu_metric_unavailable_seconds_total' + HOSTS)}) > 0.5"
           f" or {rise('process_start_time_seconds' + HOSTS)} != 0")
    return (f"sum by (cgroup) (({rise(f'pmu_cgroup_{family}_total{HOSTS}')} >= 0)"
            f" / ignoring (cgroup, metric, reason) group_left () ({seconds}) unless ignoring (cgroup) ({gap}))")


def total(family: str) -> str:
    """Over the dashboard's time range, and the same at each of its steps."""
    return f"sum by (cgroup) (increase(pmu_cgroup_{family}_total{HOSTS}[$__range] @ end()))"


def of_largest(expr: str, family: str, count: int = 10) -> str:
    """A plain topk() would choose other cgroups at each step."""
    return f"({expr}) and on (cgroup) topk({count}, {total(family)})"


def comparison() -> Json:
    cycles, instructions = total("cycles"), total("instructions")
    cycle_share = f"{cycles} / on () group_left () (sum({cycles}) > 0)"
    instruction_share = f"{instructions} / on () group_left () (sum({instructions}) > 0)"
    columns = [(f"{cycle_share} - {instruction_share}", "Excess share", "percentunit"),
               (cycle_share, "Share of cycles", "percentunit"),
               (instruction_share, "Share of instructions", "percentunit"),
               (f"{instructions} / ({cycles} > 0)", "IPC", "none")]
    return table("Cycles against instructions",
                 f"""The 50 cgroups with the most cycles in the time range. Excess share is a cgroup's share
                 of all cgroups' cycles less its share of their instructions. Those at the top are both large
                 and stalled: profile them first. {NEEDS}""",
                 ["cgroup"], [Query(of_largest(expr, "cycles", 50), *rest) for expr, *rest in columns])


def trends() -> list[Json]:
    ipc = f"{rate('instructions')} / ({rate('cycles')} > 0)"
    return [
        timeseries("IPC by cgroup", f"The ten with the most cycles. {explanations.IPC} {NEEDS}",
                   [Query(of_largest(ipc, "cycles"), "{{cgroup}}")], "none"),
        timeseries("FLOPS by cgroup", f"The ten with the most FLOPs. {explanations.FLOPS} {NEEDS}",
                   [Query(of_largest(rate("flops"), "flops"), "{{cgroup}}")], "flops", stacked=True),
    ]


def usage() -> list[Json]:
    return [
        timeseries("CPUs used by cgroup",
                   f"""CPU seconds a second, for the ten that used the most. If this rises while instructions
                   do not, the same work has become dearer: look for a new neighbour. {NEEDS}""",
                   [Query(of_largest(rate("cpu_seconds"), "cpu_seconds"), "{{cgroup}}")], "none",
                   stacked=True),
        timeseries("Instructions by cgroup",
                   f"""Instructions a second, for the ten with the most cycles: a measure of work done that
                   stalls and clock speed do not inflate. {NEEDS}""",
                   [Query(of_largest(rate("instructions"), "cycles"), "{{cgroup}}")], "ops", stacked=True),
    ]


def build() -> Json:
    variables = [variable("job", "Job", "pmu_cpu_info"),
                 variable("cluster", "Cluster", 'pmu_cpu_info{job="$job"}', multi=True, include_all=True,
                          all_value=".*"),
                 variable("instance", "Hosts",
                          'pmu_metric_available{job="$job", cluster=~"$cluster", metric="cgroups"}', multi=True)]
    return dashboard("Workloads", "Which service or job uses the cycles, and how well.", variables,
                     [(11, [comparison()]), (9, trends()), (9, usage())])
