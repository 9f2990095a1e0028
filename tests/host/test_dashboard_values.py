"""What each panel and each fleet rule gives for the model fleet, against values worked out from its table."""
import json
import math
import re

import pytest

from harness import run
from harness.dashboards import DASHBOARDS, RULE_FILES, fill, find_panel, labels_shown, panels
from harness.model_fleet import FETCH, G, HOSTS, LEVELS, MEMORY, input_series, selector

SPR = "sapphirerapids"
ALL = [SPR, "alderlake", "amdzen4", "haswell"]


def topdown(*slots):
    categories = ["retiring", "backend_bound", "frontend_bound", "bad_speculation", "smt_contention"]
    return {category: share / sum(slots) for category, share in zip(categories, slots)}


# Each panel has a number, or a dictionary from the values of its labels, in the order of their names, to a
# number. A panel with several queries has a list. {} is no data.
FLEET = {
    "Hosts": 10, "Hosts down": 0, "IPC": 110 / 80, "FLOPS": 146 * G, "Retiring": 132 / 468,
    "Backend bound": 239 / 468,
    "FLOPS by precision": {"double": 90 * G, "single": 40 * G, "mixed": 16 * G},
    "IPC by microarchitecture": {SPR: 92 / 64, "alderlake": 1.5, "amdzen4": 1, "haswell": 0.5},
    "Most cycles lost, and to what": {
        **{("backend_bound", f"by-{level}", "model", SPR): 3.5 * G for level in LEVELS},
        ("backend_bound", "stalled", "model", SPR): 18 * G,
        ("backend_bound", "hybrid", "model", "alderlake"): 8 * G * 21 / 44,
        ("frontend_bound", "amd", "model", "amdzen4"): G,
        ("bad_speculation", "old", "model", "haswell"): 2 * G},
    "Lowest IPC against peers": {**{(f"by-{level}", "model", SPR): 2 / (76 / 56) for level in LEVELS},
                                 ("stalled", "model", SPR): 0.25},
    # The first place of the five servers has 4, 6, 4, 6 and 8 G cycles, and the others the rest of 8.
    "Cycles lost to each bottleneck": {MEMORY: 14 * G, FETCH: 3 * G},
    "What each bottleneck costs": [{MEMORY: 14 * G, FETCH: 3 * G}, {MEMORY: 14 / 80, FETCH: 3 / 80},
                                   {MEMORY: 5, FETCH: 4}],
    "Unavailable, and why": {("cpu_atom", "flops", "alderlake", "unsupported_cpu"): 1,
                             ("", "flops", "haswell", "unsupported_cpu"): 1,
                             ("", "flops", "amdzen4", "no_pmu"): 1, ("", "ipc", "amdzen4", "no_pmu"): 1},
    "Unavailable, and where": {("cpu_atom", "hybrid", "model", "flops", "unsupported_cpu"): 1,
                               ("", "old", "model", "flops", "unsupported_cpu"): 1,
                               ("", "virtual", "model", "flops", "no_pmu"): 1,
                               ("", "virtual", "model", "ipc", "no_pmu"): 1},
}
SERVER = {
    "IPC": 2, "FLOPS": 24 * G, "Retiring": 18 / 48, "Backend bound": 21 / 48, "Cycles": 8 * G,
    "Lowest coverage": 0.5, "Top-down": topdown(18, 21, 6, 3), "IPC over time": 2,
    "Top-down, level 2": {"core_bound ": 6 / 48, "memory_bound ": 15 / 48},
    "FLOPS by precision": {"double": 16 * G, "single": 8 * G}, "Coverage": {"flops": 0.5, "ipc": 1},
    "Estimate error": {"flops": 0.03125, "ipc": 0}, "Power": {"package": 200, "dram": 20},
    "Memory bandwidth": {"read": 9 * G, "write": 3 * G}, "FLOPS per watt": 0.12 * G,
    "Arithmetic intensity": 2, "CPU": {(SPR, "m", "v"): 1},
}
HEAT = {"cpu": {"cpu 000 ": 3, "cpu 002 ": 1, "cpu 010 ": 1, "cpu 100 ": 1},
        "core": {"core 000 ": 14 / 6, "core 010 ": 1, "core 100 ": 1},
        "numa": {"numa 0 ": 3, "numa 1 ": 1, "numa 2 ": 1},
        "socket": {"socket 0 ": 14 / 6, "socket 1 ": 1}, "host": {"host ": 2}}
CLOCK = {"Clock": [{"": (3 + 0.75 * 2.75 + 0.25 * 2.125) / 2 * G}, {"": 2.75 * G}], "Busy": {"": 0.5}}
HYBRID = {
    "IPC": 1.5, "Top-down": topdown(14, 21, 5, 4), "FLOPS per watt": {}, "Arithmetic intensity": {},
    "IPC by CPU": {"cpu 000 cpu_core": 2.5, "cpu 001 cpu_atom": 0.5},
    "Top-down, level 2": {"core_bound cpu_core": 3 / 24, "memory_bound cpu_core": 3 / 24,
                          "core_bound cpu_atom": 5 / 20},
}
VIRTUAL = {**dict.fromkeys([*SERVER, "IPC by CPU"], {}), "CPU": {("amdzen4", "m", "v"): 1},
           "What is measured": {("", "ipc", "no_pmu"): 0, ("", "flops", "no_pmu"): 0}}


def paths(level):
    first, n_others = {"cpu": (4, 3), "core": (6, 2), "numa": (4, 2), "socket": (6, 1), "host": (8, 0)}[level]
    cycles = {MEMORY: first / 2 * G, **({FETCH: (8 - first) / 4 * G} if n_others else {})}
    return {"Cycles lost to each bottleneck": cycles,
            "Bottlenecks now": [cycles, {MEMORY: 1, **({FETCH: n_others} if n_others else {})}]}


TOPDOWN = "Top-down: $microarchitecture"
CASES = {
    "whole fleet": ("fleet", {"microarchitecture": ALL}, FLEET),
    "Intel servers": ("fleet", {"microarchitecture": SPR}, {TOPDOWN: topdown(108, 213, 39, 24), "Hosts": 6}),
    "AMD": ("fleet", {"microarchitecture": "amdzen4"}, {TOPDOWN: topdown(6, 3, 6, 0, 9), "IPC": 1}),
    **{f"aggregate {level}": ("host", {"instance": f"by-{level}"},
                              {**SERVER, **paths(level), "IPC by CPU": HEAT[level]})
       for level in LEVELS},
    "clocks": ("host", {"instance": "by-cpu"}, CLOCK),
    "hybrid": ("host", {"instance": "hybrid"}, HYBRID),
    "no FLOPS": ("host", {"instance": "old"}, {"IPC": 0.5, "FLOPS": {}, "FLOPS by precision": {}}),
    "no PMU": ("host", {"instance": "virtual"}, VIRTUAL),
}


def expression_test(expression, label_names, expected, cluster=""):
    """promtool compares exactly, so both sides are rounded."""
    samples = []
    common = {"cluster": cluster} if cluster and "cluster" in label_names else {}
    for values, number in (expected if isinstance(expected, dict) else {(): expected}).items():
        names = sorted(set(label_names) - {"cluster"})
        pairs = zip(names, [values] if isinstance(values, str) else values, strict=True)
        samples.append({"labels": selector("", {**common, **{name: value for name, value in pairs if value}}),
                        "value": math.floor(number * 4096 + 0.5) / 4096})
    return {"expr": f"round({expression}, 1 / 4096)", "eval_time": "6m", "exp_samples": samples}


def check(tmp_path, tests, series):
    suite = {"rule_files": [str(RULE_FILES[0])], "evaluation_interval": "1m",
             "tests": [{"interval": "5s", "input_series": series, "promql_expr_test": tests}]}
    (tmp_path / "suite.yml").write_text(json.dumps(suite))
    run("promtool", "test", "rules", tmp_path / "suite.yml")


def panel_tests(dashboard, variables, values, cluster=""):
    for title, expected in values.items():
        panel = find_panel(dashboard, title)
        each = expected if isinstance(expected, list) else [expected]
        for target, result in zip(panel["targets"], each, strict=True):
            expression = fill(target["expr"], job="model", cluster=cluster, **variables)
            yield expression_test(expression, labels_shown(panel, target), result, cluster)


# The last scrape of a late host at 60 s is 70 s old when the rules run.
@pytest.mark.parametrize("late", [False, True], ids=["fresh", "late"])
@pytest.mark.parametrize("interval", [15, 30, 60])
def test_every_panel_is_right_and_every_rule_has_data(tmp_path, interval, late):
    tests = [test for case in CASES.values() for test in panel_tests(*case)]
    # These need a day's history, a fault, named events or a shared job, and are test_alerts.py's.
    # Cgroups are test_workload_rules.py's.
    recorded = [name for name in re.findall(r"record: (\S+)", RULE_FILES[0].read_text())
                if not re.search("avg1d|:high|instance_event|shares_job|job_id|cgroup", name)]
    tests += [expression_test(f"group({name})", [], 1) for name in recorded]
    check(tmp_path, tests, input_series(interval, 360, late))


@pytest.mark.parametrize("instance", ["node-1", "node-1.example.org", "10.0.0.1:10380"])
def test_a_host_is_not_mixed_up_with_its_namesake_in_another_cluster(tmp_path, instance):
    """With the labels that the Prometheus operator gives."""
    def target(host, cluster):
        return input_series(60, 360, hosts={host: HOSTS[host]}, instance=instance, cluster=cluster, node="node-1",
                            pod=f"p-{cluster}", namespace="monitoring", container="pmustatd", endpoint="metrics")

    chosen = {"instance": instance}
    names = "count by (cluster, microarchitecture) (instance:pmu_ipc:ratio_rate1m)"
    check(tmp_path, [*panel_tests("host", chosen, {**SERVER, **paths("cpu"), "IPC by CPU": HEAT["cpu"]}, "east"),
                     *panel_tests("host", chosen, {"IPC": 1, "FLOPS": 16 * G, "Power": {}}, "west"),
                     *panel_tests("fleet", {"microarchitecture": "amdzen4"}, {"Hosts": 1, "FLOPS": 16 * G}),
                     {"expr": names, "eval_time": "6m", "exp_samples": [
                         {"labels": selector("", {"cluster": cluster, "microarchitecture": cpu}), "value": 1}
                         for cluster, cpu in [("east", SPR), ("west", "amdzen4")]]}],
          target("by-cpu", "east") + target("amd", "west"))


def test_every_panel_has_a_case():
    covered = {(dashboard, title) for dashboard, _, values in CASES.values()
               for title, expected in values.items() if expected != {}}
    others = {"workloads", "jobs"}  # test_workload_dashboards.py's
    assert covered == {(name, panel["title"]) for name in DASHBOARDS.keys() - others for panel in panels(name)}


def test_job_rules_are_ratios_of_sums(tmp_path):
    def of_job(values):
        return {(key, "model"): value for key, value in values.items()}

    check(tmp_path, [
        expression_test("job:pmu_ipc:ratio_rate1m", ["job"], {"model": 110 / 80}),
        expression_test("job_category:pmu_topdown:ratio_rate1m", ["category", "job"],
                        of_job(topdown(132, 239, 52, 36, 9))),
        expression_test('job_precision:pmu_flops:rate1m{precision="double"}', ["job", "precision"],
                        {("model", "double"): 90 * G}),
        expression_test("count by (rack) (instance:pmu_ipc:ratio_rate1m)", ["rack"], {"r1": 9}),
    ], input_series(15, 360))
