"""The Jobs dashboard: Slurm's jobs and users by what they waste, and one job across its nodes."""
import explanations
from panels import HOST_LABELS, Json, Query, dashboard, override, stat, table, timeseries, variable
from ranges import mean, of_largest, ratio, total

# One cluster at a time, since each numbers its own jobs.
CLUSTER = 'job="$job", cluster="$cluster"'
USERS = f'{{{CLUSTER}, user=~"$user"}}'
JOB = f'{{{CLUSTER}, job_id="$job_id"}}'


def of_jobs(quantity: str, selector: str = JOB) -> str:
    return f"job_id:pmu_{quantity}:rate1m{selector}"


def of_nodes(quantity: str) -> str:
    return f"instance_cgroup:pmu_{quantity}:rate1m{JOB}"


def allocation_used(selector: str, labels: str) -> str:
    """A job's CPU time will not do, since it may include nodes on which the job has no allocation."""
    allocated = of_jobs("allocated_cpu_seconds", selector)
    return ratio(f"({allocated} - {of_jobs('idle_cpus', selector)})", allocated, labels)


def ranking(title: str, labels: list[str]) -> Json:
    by, wasted = ", ".join(labels), of_jobs("wasted_cycles", USERS)
    columns = [(mean(wasted, by), "Cycles wasted", "hertz"),
               (mean(of_jobs("idle_cpus", USERS), by), "CPUs idle", "none"),
               (allocation_used(USERS, by), "Allocation used", "percentunit"),
               (ratio(of_jobs("instructions", USERS), of_jobs("cycles", USERS), by), "IPC", "none")]
    return table(title, f"""The 50 worst, as means over the whole time range, so a job weighs as much as it is long
                 and wide. {explanations.WASTE}""", labels,
                 [Query(of_largest(expr, wasted, by, 50), *rest) for expr, *rest in columns])


def rankings() -> list[Json]:
    jobs = ranking("Jobs by wasted cycles", ["job_id", "user"])
    url = ("/d/pmustatd-jobs?${datasource:queryparam}&${job:queryparam}&${cluster:queryparam}&${user:queryparam}"
           "&var-job_id=${__data.fields.job_id:percentencode}&${__url_time_range}")
    jobs["fieldConfig"]["overrides"].append(override("job_id", links=[{"title": "Show this job", "url": url}]))
    return [jobs, ranking("Users by wasted cycles", ["user"])]


def headlines() -> list[Json]:
    """Over the time range, since the job may have ended."""
    flops = f"job_id_precision:pmu_flops:rate1m{JOB}"
    return [
        stat("Nodes", "The nodes on which the job was counted in the time range. Any other is left out of every panel.",
             f"count({total(of_nodes('cpu_seconds'), 'instance')})", "none", 0),
        stat("Allocation used", """The job's CPU time over the CPU time that it held, in the time range. Far below
             100%, it asked for more cores than it has threads, or waits for I/O.""",
             allocation_used(JOB, ""), "percentunit", 1),
        stat("IPC", explanations.IPC, ratio(of_jobs("instructions"), of_jobs("cycles"), ""), "none"),
        stat("FLOPS", f"The mean while the job ran. {explanations.FLOPS}",
             f"{total(flops, '')} / {total(f'group({flops})', '')}", "flops"),
    ]


def waste() -> list[Json]:
    return [
        timeseries("CPUs", "The CPUs that the job held, and the CPU seconds a second that it used, on all its nodes.",
                   [Query(f"sum({of_jobs('allocated_cpu_seconds')})", "allocated"),
                    Query(f"sum({of_jobs('cpu_seconds')})", "used")], "none"),
        timeseries("Wasted cycles", explanations.WASTE,
                   [Query(f"sum by (cause) (job_id_cause:pmu_wasted_cycles:rate1m{JOB})", "{{cause}}")], "hertz",
                   stacked=True),
    ]


def work() -> list[Json]:
    slots = f"job_id_category:pmu_topdown_slots:rate1m{JOB}"
    return [
        timeseries("FLOPS by precision", explanations.FLOPS,
                   [Query(f"sum by (precision) (job_id_precision:pmu_flops:rate1m{JOB})", "{{precision}}")], "flops",
                   stacked=True),
        timeseries("Top-down", f"Needs `topdown` in `cgroups.presets`. {explanations.TOPDOWN}",
                   [Query(f"sum by (category) ({slots}) / on () group_left () (sum({slots}) > 0)", "{{category}}")],
                   "percentunit", stacked=True, maximum=1),
    ]


def nodes() -> list[Json]:
    host = ", ".join(HOST_LABELS)
    ipc = f"sum by (instance) ({of_nodes('instructions')}) / (sum by (instance) ({of_nodes('cycles')}) > 0)"
    return [
        table("The job's nodes", """Over the time range. Ranks with like work should look alike, and the others wait
              for the slowest. One node at work and the rest idle is a program that was started without srun or
              mpirun.""", HOST_LABELS,
              [Query(ratio(of_nodes("cpu_seconds"), of_nodes("allocated_cpu_seconds"), host), "Allocation used",
                     "percentunit"),
               Query(ratio(of_nodes("instructions"), of_nodes("cycles"), host), "IPC", "none"),
               Query(ratio(of_nodes("flops"), f"{of_nodes('flops')} ^ 0", host), "FLOPS", "flops")], descending=False),
        timeseries("IPC by node", explanations.IPC, [Query(ipc, "{{instance}}")], "none"),
    ]


def build() -> Json:
    variables = [variable("job", "Prometheus job", "job_id:pmu_job:info"),
                 variable("cluster", "Cluster", 'job_id:pmu_job:info{job="$job"}'),
                 variable("user", "User", f"job_id:pmu_job:info{{{CLUSTER}}}", multi=True, include_all=True,
                          all_value=".*"),
                 variable("job_id", "Slurm job", f"job_id:pmu_job:info{USERS}")]
    return dashboard("Jobs", "Which job wastes its allocation, and what one job does on each of its nodes.", variables,
                     [(11, rankings()), "Job $job_id", (4, headlines()), (8, waste()), (8, work()), (9, nodes())])
