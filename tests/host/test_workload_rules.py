"""The rules for cgroups and jobs on the model's nodes, against values worked out from its table."""
import re

import pytest

from harness.dashboards import RULE_FILES
from harness.model_fleet import G, input_series
from harness.model_workloads import KUBERNETES, SLURM, job, node

from .test_dashboard_values import check, expression_test

WASTED = "job_id:pmu_wasted_cycles:rate1m"
CPUS = "instance_cgroup:pmu_cpu_seconds:rate1m"


def by(labels, series, expected):
    return expression_test(f"sum by ({labels}) ({series})", labels.split(", "), expected)


def rewrite(series, pattern, change):
    """change(seconds, value) gives each sample of the matching series anew, or None to end the series there."""
    for one in series:
        if re.search(pattern, one["series"]):
            words = one["values"].split()
            values = [word if word == "_" else change(5 * step, float(word)) for step, word in enumerate(words)]
            one["values"] = " ".join("stale" if value is None else str(value) for value in values)
    return series


@pytest.mark.parametrize("interval, late", [(15, False), (30, True), (60, False), (60, True)])
def test_a_job_is_summed_over_its_nodes_and_the_idle_one_wastes_most(tmp_path, interval, late):
    recorded = re.findall(r"record: (job_id\S+|\S*cgroup\S*)", RULE_FILES[0].read_text())
    check(tmp_path, [
        by("job_id, user", WASTED, {("7", "user1"): 4 * G, ("8", "user2"): 6.25 * G, ("9", "user1"): G}),
        by("cause", 'job_id_cause:pmu_wasted_cycles:rate1m{job_id="7"}',
           {"idle": 0, "backend_bound": 3.5 * G, "frontend_bound": 0, "bad_speculation": 0.5 * G}),
        by("job_id", "job_id:pmu_ipc:ratio_rate1m", {"7": 18 / 12, "8": 3, "9": 1}),
        by("job_id", "job_id:pmu_cpu_seconds:rate1m", {"7": 6, "8": 1, "9": 1}),
        by("job_id", "job_id:pmu_allocated_cpu_seconds:rate1m", {"7": 6, "8": 4, "9": 1}),
        by("job_id", "job_id:pmu_idle_cpus:rate1m", {"7": 0, "8": 3, "9": 0}),
        by("precision", 'job_id_precision:pmu_flops:rate1m{job_id="7"}', {"double": 18 * G, "single": 4 * G}),
        *(expression_test(f"group({name})", [], 1) for name in recorded),
    ], input_series(interval, 360, late, {**SLURM, **KUBERNETES}))


def test_a_job_is_not_added_to_its_namesake_in_another_cluster(tmp_path):
    check(tmp_path, [expression_test(f'sum by (cluster, user) ({WASTED}{{job_id="7", cluster="{cluster}"}})',
                                     ["cluster", "user"], {user: 2 * G}, cluster)
                     for cluster, user in [("east", "user1"), ("west", "")]],
          input_series(30, 360, hosts={"n": SLURM["n1"]}, cluster="east")
          + input_series(30, 360, hosts={"n": SLURM["n2"]}, cluster="west"))


def test_a_job_that_sleeps_alone_on_its_node_wastes_all_of_it(tmp_path):
    series = input_series(15, 360, hosts={"n": [*node(), *job("1", "user1", 1, 1, (4, 4, 0, 0), allocated=4)]})
    rewrite(series, "^pmu_cgroup_(?!allocated).*_total", lambda seconds, value: value / seconds)
    check(tmp_path, [by("cause", "job_id_cause:pmu_wasted_cycles:rate1m", {"idle": 8 * G})], series)


def test_what_a_job_did_before_its_first_scrape_counts_and_the_time_before_its_start_is_no_waste(tmp_path):
    """It starts at 325 s, and is first scraped at 340 s. The rules compare the scrapes of 280 s and 355 s."""
    series = input_series(15, 360, hosts=SLURM)
    rewrite(series, "_total.*job_8", lambda seconds, value: value / seconds * (seconds - 325))
    rewrite(series, "job_8", lambda seconds, value: value if seconds >= 340 else None)
    check(tmp_path, [by("job_id", 'job_id:pmu_instructions:rate1m{job_id="8"}', {"8": 6 * G * 30 / 75}),
                     by("job_id", "job_id:pmu_idle_cpus:rate1m", {"7": 0, "8": 3 * 30 / 75, "9": 0})], series)


@pytest.mark.parametrize("late", [False, True], ids=["fresh", "late"])
@pytest.mark.parametrize("left, back", [(100, 330), (300, 330), (20, 330), (100, 240)])
def test_a_cgroup_that_returns_with_its_old_totals_has_no_rate_across_the_gap(tmp_path, left, back, late):
    """A late series has timestamps, so Prometheus is not told that it has ended."""
    returns = ("pmu_cgroup_returns_total", {"cgroup": "slurmstepd.scope/job_8"}, 1)
    series = input_series(15, 360, late, {"n1": [*SLURM["n1"], returns]})
    rewrite(series, "_total.*job_8", lambda seconds, value: value / max(seconds, 1) * (
        seconds if seconds < back else seconds - (back - left)))
    rewrite(series, "returns_total", lambda seconds, value: 1 if seconds >= back else None)
    rewrite(series, "^(?!.*returns).*job_8", lambda seconds, value: None if left <= seconds < back else value)
    for one in series if late else []:
        one["values"] = one["values"].replace("stale", "_")
    rates = re.findall(r"record: (instance_cgroup\S*rate1m)", RULE_FILES[0].read_text())
    is_whole = back == 240
    check(tmp_path, [by("job_id", CPUS, {"7": 4, "8": 1} if is_whole else {"7": 4}),
                     *(expression_test(f'count({name}{{job_id="8"}}) or vector(0)', [], 0)
                       for name in rates if not is_whole)], series)


@pytest.mark.parametrize("since, until, has_allocation", [(0, 100, True), (200, 360, False), (310, 330, False)])
def test_time_without_an_allocation_does_not_pass_for_its_use(tmp_path, since, until, has_allocation):
    def without(seconds):
        return max(0, min(seconds, until) - since)

    more = ("pmu_cgroup_unallocated_seconds_total", {"cgroup": "slurmstepd.scope/job_8"}, 1)
    series = input_series(15, 360, hosts={"n1": [*SLURM["n1"], more]})
    rewrite(series, "_allocated_cpu.*job_8", lambda seconds, value: 4 * (seconds - without(seconds)))
    rewrite(series, "unallocated", lambda seconds, value: without(seconds) or None)
    check(tmp_path, [by("job_id", "job_id:pmu_allocated_cpu_seconds:rate1m",
                        {"7": 4, "8": 4} if has_allocation else {"7": 4}),
                     by("job_id", "job_id:pmu_cpu_seconds:rate1m", {"7": 4, "8": 1})], series)


def test_a_job_that_has_ended_wastes_nothing(tmp_path):
    series = rewrite(input_series(15, 360, hosts=SLURM), "_total.*job_8",
                     lambda seconds, value: value / seconds * min(seconds, 200))
    check(tmp_path, [by("job_id", WASTED, {"7": 4 * G, "8": 0, "9": G})], series)


@pytest.mark.parametrize("until", [330, 360])
@pytest.mark.parametrize("reason", ["paused", "yielded", "not_scheduled"])
def test_a_job_on_lent_cpus_has_no_counts_while_its_neighbour_has(tmp_path, reason, until):
    """The node gives the reason as soon as one of its CPUs has it."""
    more = [("pmu_cgroup_uncounted_cpu_seconds_total", {"cgroup": f"slurmstepd.scope/job_{number}"}, seconds)
            for number, seconds in [(7, 0.01), (8, 0.5)]]
    more.append(("pmu_metric_available", {"metric": "cgroups_ipc", "reason": reason}, 0))
    series = input_series(15, 360, hosts={"n1": SLURM["n1"] + more})
    rewrite(series, f'(?=.*cgroups_ipc).*"{reason}"', lambda seconds, value: value if seconds <= until else None)
    rewrite(series, '(?=.*cgroups_ipc).*"ok"', lambda seconds, value: value if seconds > until else None)
    lent = reason != "not_scheduled"
    check(tmp_path, [expression_test("sum(job_id:pmu_cycles:rate1m) or vector(0)", [], 8 * G if lent else 0),
                     by("job_id", WASTED, {"7": 2 * G if lent else 0, "8": 6 * G})], series)


def test_a_pause_withholds_the_counts_of_its_node_but_not_cpu_time(tmp_path):
    paused = [*SLURM["n1"], ("pmu_metric_unavailable_seconds_total", {"metric": "cgroups_ipc"}, 0.1)]
    check(tmp_path, [by("job_id", "job_id:pmu_cycles:rate1m", {"7": 4 * G, "9": 2 * G}),
                     by("job_id", "job_id:pmu_idle_cpus:rate1m", {"7": 0, "8": 3, "9": 0})],
          input_series(15, 360, hosts={**SLURM, "n1": paused}))


@pytest.mark.parametrize("scraped", ["plainly", "with clashing labels", "with honor_labels"])
def test_a_workload_has_its_own_name_and_never_the_daemons(tmp_path, scraped):
    def as_stored(name, labels, number):
        if scraped == "with clashing labels":
            labels = {f"exported_{key}" if key in ("namespace", "pod") else key: text for key, text in labels.items()}
        return name, labels if scraped == "plainly" else {"namespace": "monitoring", "pod": "daemon", **labels}, number

    hosts = {host: [as_stored(*one) for one in series] for host, series in KUBERNETES.items()}
    check(tmp_path, [by("workload, workload_namespace", CPUS, {
        ("shop/web", "shop"): 1, ("shop/db", "shop"): 2, ("batch/scan", "batch"): 4, ("kubelet.service", ""): 1.5,
        ("kubepods/pod-new", ""): 0.25, ("by/pattern", ""): 0.25})], input_series(60, 360, hosts=hosts))
