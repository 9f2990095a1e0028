"""The Workloads dashboard: counters by cgroup, summed over the chosen hosts."""
import explanations
from panels import Json, Query, dashboard, table, timeseries, variable

HOSTS = '{job="$job", instance=~"$instance"}'
NEEDS = "Needs the `cgroups:` key. What a cgroup did before its first scrape, or during a pause, is left out."


def rate(family: str) -> str:
    """Absent across a pause, which stops all of a host's metrics."""
    paused = f"min by (job, instance) (increase(pmu_metric_unavailable_seconds_total{HOSTS}[$__rate_interval])) > 0.5"
    return (f"sum by (cgroup) (rate(pmu_cgroup_{family}_total{HOSTS}[$__rate_interval]) "
            f"unless on (job, instance) {paused})")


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
                 variable("instance", "Hosts", 'pmu_metric_available{job="$job", metric="cgroups"}',
                          multi=True)]
    return dashboard("Workloads", "Which service or job uses the cycles, and how well.", variables,
                     [(11, [comparison()]), (9, trends()), (9, usage())])
