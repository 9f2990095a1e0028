"""What each panel of Workloads and Jobs gives for the model's nodes, against values worked out from its table."""
import pytest

from harness.dashboards import panels
from harness.model_fleet import G, input_series
from harness.model_workloads import KUBERNETES, SLURM

from .test_dashboard_values import check, panel_tests
from .test_workload_rules import rewrite

# The range holds the evaluations of 4, 5 and 6 minutes.
ALL = {"__range": "150s", "instance": ".*", "kind": ".*", "workload_namespace": ".*", "user": ".*", "job_id": "7"}
NAMES = ["shop/web", "shop/db", "batch/scan", "kubelet.service", "kubepods/pod-new", "by/pattern"]


def each(*numbers, times=1):
    return {name: number * times for name, number in zip(NAMES, numbers) if number is not None}


def on_k1(*numbers):
    return {("k1", "model", name): number for name, number in each(*numbers).items()}


def of_jobs(*numbers):
    return dict(zip([("7", "user1"), ("8", "user2"), ("9", "user1")], numbers))


def pair(names, first, second):
    return dict(zip(names, [first, second]))


CYCLES, INSTRUCTIONS = (2, 4, 8, 3, 0.5, 0.5), (4, 4, 4, 6, 1, 1)  # 18 G and 20 G in all
IPC = each(2, 1, 0.5, 2, 2, 2)
NAMESPACES, USERS, NODES = ["shop", "batch"], ["user1", "user2"], [("n1", "model"), ("n2", "model")]
WORKLOADS = {
    "Cycles against instructions": [each(*(c / 18 - i / 20 for c, i in zip(CYCLES, INSTRUCTIONS))),
                                    each(*CYCLES, times=1 / 18), each(*INSTRUCTIONS, times=1 / 20), IPC],
    "Namespaces": [pair(NAMESPACES, 3, 4), pair(NAMESPACES, 8 / 6, 0.5), pair(NAMESPACES, 0, 8 * G),
                   pair(NAMESPACES, 16 * G, 7 * G)],
    "Top-down by workload": [each(2, 6, 7, 0, 0, 0, times=1 / 8), each(1 / 8, 0, 0, 1 / 6, 0, 0),
                             each(1 / 8, 0, 0, 0, 0, 0), each(4 / 8, 2 / 8, 1 / 8, 5 / 6, 1, 1)],
    "IPC by workload": IPC, "FLOPS by workload": each(0, 0, 8 * G, 0, 0, 0),
    "CPUs used by workload": each(1, 2, 4, 1.5, 0.25, 0.25), "Instructions by workload": each(*INSTRUCTIONS, times=G),
    "Who wastes an allocation": [each(1, 15, 7, 0.5, 0, 0, times=G), each(1, 8), each(0, 6), each(0.5, 0)],
    "Throttled by its own limit": each(0.5),
    "Who fills the cache": [on_k1(4e6, 8e6, 188e6), on_k1(0.02, 0.04, 0.94), on_k1(1, 1, 1)],
    "Cache misses by workload": each(4e6, 8e6, 188e6, 0, 0, 0),
}
JOBS = {
    "Jobs by wasted cycles": [of_jobs(4 * G, 6.25 * G, G), of_jobs(0, 3, 0), of_jobs(1, 0.25, 1), of_jobs(1.5, 3, 1)],
    "Users by wasted cycles": [pair(USERS, 5 * G, 6.25 * G), pair(USERS, 0, 3), pair(USERS, 1, 0.25),
                               pair(USERS, 20 / 14, 3)],
    "Nodes": 2, "Allocation used": 1, "IPC": 1.5, "FLOPS": 22 * G, "CPUs": [6, 6],
    "Wasted cycles": {"idle": 0, "backend_bound": 3.5 * G, "frontend_bound": 0, "bad_speculation": 0.5 * G},
    "FLOPS by precision": {"double": 18 * G, "single": 4 * G},
    "Top-down": {"retiring": 64 / 96, "backend_bound": 28 / 96, "frontend_bound": 0, "bad_speculation": 4 / 96},
    "The job's nodes": [pair(NODES, 1, 1), pair(NODES, 2, 0.5), pair(NODES, 20 * G, 2 * G)],
    "IPC by node": {"n1": 2, "n2": 0.5},
}


@pytest.mark.parametrize("interval, late", [(15, False), (30, True), (60, False), (60, True)])
@pytest.mark.parametrize("dashboard, hosts, values", [("workloads", KUBERNETES, WORKLOADS), ("jobs", SLURM, JOBS)],
                         ids=["workloads", "jobs"])
def test_every_panel_is_right(tmp_path, dashboard, hosts, values, interval, late):
    assert set(values) == {panel["title"] for panel in panels(dashboard)}
    check(tmp_path, list(panel_tests(dashboard, ALL, values)), input_series(interval, 360, late, hosts))


def test_the_choices_narrow_the_panels(tmp_path):
    def shown(dashboard, title, expected, **chosen):
        return panel_tests(dashboard, {**ALL, **chosen}, {title: expected}, "east")

    cpus = "CPUs used by workload"
    check(tmp_path, [*shown("workloads", cpus, each(1, 2), workload_namespace="shop"),
                     *shown("workloads", cpus, {"kubelet.service": 1}, kind="systemd", instance="k2"),
                     *shown("jobs", "CPUs", [4, 1], job_id="8"),
                     *shown("jobs", "Users by wasted cycles", [{"user2": n} for n in (6.25 * G, 3, 0.25, 3)],
                            user="user2")],
          [one for cluster in ("east", "west")
           for one in input_series(60, 360, hosts={**SLURM, **KUBERNETES}, cluster=cluster)])


def test_the_pod_that_fills_the_cache_has_neighbours_whose_ipc_has_fallen(tmp_path):
    """From 280 s on, shop/web gets half as far. Its three rates in the range are 4, 3.6 and 2 G, a mean of 3.2."""
    series = rewrite(input_series(15, 360, hosts=KUBERNETES), "instructions_total.*web",
                     lambda seconds, value: 2 * G * (seconds + min(seconds, 280)))
    expected = [{("k1", "model", "batch/scan"): number} for number in (188e6, 188 / 198, (2 + 4 + 1) / (3.2 + 4 + 1))]
    check(tmp_path, list(panel_tests("workloads", {**ALL, "workload_namespace": "batch"},
                                     {"Who fills the cache": expected})), series)


def test_a_node_without_an_allocation_does_not_add_to_the_share_that_a_job_used(tmp_path):
    series = rewrite(input_series(15, 360, hosts=SLURM), 'allocated.*job_7.*"n2"', lambda seconds, value: None)
    titles = ["Allocation used", "Jobs by wasted cycles", "Users by wasted cycles"]
    check(tmp_path, list(panel_tests("jobs", ALL, {title: JOBS[title] for title in titles})), series)


def test_a_job_that_has_gone_is_still_shown_and_ranks_by_its_share_of_the_range(tmp_path):
    series = rewrite(input_series(15, 360, hosts=SLURM), "job_8",
                     lambda seconds, value: value if seconds < 250 else None)
    ranking = [of_jobs(4 * G, 6.25 * G / 3, G), of_jobs(0, 1, 0), *JOBS["Jobs by wasted cycles"][2:]]
    check(tmp_path, list(panel_tests("jobs", {**ALL, "job_id": "8"}, {
        "Jobs by wasted cycles": ranking, "Nodes": 1, "Allocation used": 0.25, "IPC": 3})), series)
