"""The Workloads dashboard: counters by unit, job, pod and namespace, summed over the chosen hosts."""
import explanations
from panels import HOST_LABELS, Json, Query, dashboard, table, timeseries, variable
from ranges import mean, of_largest, ratio, total

HOSTS = 'job="$job", cluster=~"$cluster", instance=~"$instance"'
CHOSEN = f'{HOSTS}, kind=~"$kind", workload_namespace=~"$workload_namespace"'
NEEDS = "Needs the `cgroups:` key. A workload is a unit, a job, a pod as NAMESPACE/POD, or else a cgroup's path."


def rate(quantity: str, matchers: str = CHOSEN) -> str:
    return f"instance_cgroup:pmu_{quantity}:rate1m{{{matchers}}}"


CYCLES, INSTRUCTIONS, CPUS = rate("cycles"), rate("instructions"), rate("cpu_seconds")
WASTED = f"instance_cgroup_cause:pmu_wasted_cycles:rate1m{{{CHOSEN}}}"


def ranking(title: str, description: str, rank_by: str, columns: list[tuple[str, str, str]]) -> Json:
    return table(title, f"{description} {NEEDS}", ["workload"],
                 [Query(of_largest(expr, rank_by, "workload", 50), *rest) for expr, *rest in columns])


def trend(title: str, description: str, series: str, rank_by: str, unit: str) -> Json:
    query = Query(of_largest(f"sum by (workload) ({series})", rank_by, "workload", 10), "{{workload}}")
    return timeseries(title, f"{description} {NEEDS}", [query], unit, stacked=True)


def comparison() -> Json:
    def share(series: str) -> str:
        return f"{total(series, 'workload')} / on () group_left () ({total(series, '')} > 0)"

    return ranking("Cycles against instructions",
                   """The 50 workloads with the most cycles in the time range. Excess share is a workload's share
                   of all their cycles less its share of their instructions. Those at the top are both large and
                   stalled: profile them first.""", CYCLES,
                   [(f"{share(CYCLES)} - {share(INSTRUCTIONS)}", "Excess share", "percentunit"),
                    (share(CYCLES), "Share of cycles", "percentunit"),
                    (share(INSTRUCTIONS), "Share of instructions", "percentunit"),
                    (ratio(INSTRUCTIONS, CYCLES, "workload"), "IPC", "none")])


def namespaces() -> Json:
    pods, label = f'{CHOSEN}, workload_namespace!=""', "workload_namespace"
    return table("Namespaces", f"The pods of each namespace, as means over the time range. {explanations.WASTE}",
                 [label],
                 [Query(mean(rate("cpu_seconds", pods), label), "CPUs used", "none"),
                  Query(ratio(rate("instructions", pods), rate("cycles", pods), label), "IPC", "none"),
                  Query(mean(rate("flops", pods), label), "FLOPS", "flops"),
                  Query(mean(WASTED.replace(CHOSEN, pods), label), "Cycles wasted", "hertz")])


def topdown() -> Json:
    slots = f"instance_cgroup_category:pmu_topdown_slots:rate1m{{{CHOSEN}}}"
    categories = ["backend_bound", "frontend_bound", "bad_speculation", "retiring"]
    return ranking("Top-down by workload", f"Needs `topdown` in `cgroups.presets`. {explanations.TOPDOWN}", CYCLES,
                   [(ratio(f'{slots[:-1]}, category="{name}"}}', slots, "workload"),
                     name.replace("_", " ").capitalize(), "percentunit") for name in categories])


def trends() -> list[Json]:
    ipc = f"sum by (workload) ({INSTRUCTIONS}) / (sum by (workload) ({CYCLES}) > 0)"
    return [
        timeseries("IPC by workload", f"The ten with the most cycles. {explanations.IPC} {NEEDS}",
                   [Query(of_largest(ipc, CYCLES, "workload", 10), "{{workload}}")], "none"),
        trend("FLOPS by workload", f"The ten with the most FLOPs. {explanations.FLOPS}", rate("flops"),
              rate("flops"), "flops"),
    ]


def usage() -> list[Json]:
    return [
        trend("CPUs used by workload",
              """CPU seconds a second, for the ten that used the most. If this rises while instructions do not,
              the same work has become dearer: look for a new neighbour.""", CPUS, CPUS, "none"),
        trend("Instructions by workload",
              """Instructions a second, for the ten with the most cycles: a measure of work done that stalls and
              clock speed do not inflate.""", INSTRUCTIONS, CYCLES, "ops"),
    ]


def waste() -> list[Json]:
    throttled = rate("throttled_seconds")
    return [
        ranking("Who wastes an allocation",
                f"""Means over the time range. {explanations.WASTE} One that is throttled is quiet because its
                limit stops it: raise the limit, and do not lower it.""", WASTED,
                [(mean(WASTED, "workload"), "Cycles wasted", "hertz"),
                 (mean(rate("allocated_cpu_seconds"), "workload"), "CPUs allocated", "none"),
                 (mean(rate("idle_cpus"), "workload"), "CPUs idle", "none"),
                 (mean(throttled, "workload"), "CPUs throttled", "none")]),
        trend("Throttled by its own limit",
              "Seconds a second for which a CPU limit kept work waiting, summed over CPUs, for the ten worst.",
              f"{throttled} > 0", throttled, "none"),
    ]


def noise() -> list[Json]:
    host = ", ".join(HOST_LABELS)
    each = f"{host}, workload"

    def of_neighbours(expr: str) -> str:
        return f"(sum by ({host}) ({expr}) - on ({host}) group_right () ({expr}))"

    # A neighbour is one whatever its kind or namespace.
    instructions, cycles = rate("instructions", HOSTS), rate("cycles", HOSTS)
    usual = f"sum by ({each}) ({cycles}) * ({ratio(instructions, cycles, each)})"
    ipc = f"{of_neighbours(f'sum by ({each}) ({instructions})')} / ({of_neighbours(usual)} > 0)"
    misses = f"sum by ({each}) ({rate('cache_misses')})"
    share = f"{misses} / on ({host}) group_left () (sum by ({host}) ({rate('cache_misses', HOSTS)}) > 0)"
    columns = [(misses, "Cache misses", "ops"), (share, "Share of its host's", "percentunit"),
               (ipc, "Neighbours' IPC", "percentunit")]
    needs = "Needs `cache` in `cgroups.presets`."
    return [
        table("Who fills the cache",
              f"""The 20 with the most cache misses a second, at the end of the time range: each miss evicts a line.
              Neighbours' IPC is that of the host's other workloads then, against each one's own mean over the
              range. A large share beside neighbours well below 100% marks a suspect. Choose a range that starts
              well before the trouble, and ends within it. {needs} {NEEDS}""",
              [*HOST_LABELS, "workload"],
              [Query(f"({expr}) and on ({each}) topk(20, {misses} > 0)", *rest) for expr, *rest in columns]),
        trend("Cache misses by workload",
              f"""Misses a second, for the ten with the most. Choose one host, and see whether a rise here meets a
              fall in the others' IPC above. {needs}""", rate("cache_misses"), rate("cache_misses"), "ops"),
    ]


def build() -> Json:
    def choice(name: str, label: str, selector: str) -> Json:
        return variable(name, label, selector, multi=True, include_all=True, all_value=".*")

    workloads = f"instance_cgroup:pmu_workload:info{{{HOSTS}}}"
    variables = [variable("job", "Job", "pmu_cpu_info"), choice("cluster", "Cluster", 'pmu_cpu_info{job="$job"}'),
                 choice("instance", "Hosts", 'pmu_metric_available{job="$job", cluster=~"$cluster", metric="cgroups"}'),
                 choice("kind", "Kind", workloads), choice("workload_namespace", "Namespace", workloads)]
    return dashboard("Workloads", "Which service, job or pod uses the cycles, and how well.", variables,
                     [(11, [comparison()]), (9, [namespaces(), topdown()]), (9, trends()), (9, usage()),
                      "Waste", (10, waste()), "Noisy neighbours", (10, noise())])
