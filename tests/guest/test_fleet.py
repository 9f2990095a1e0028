"""One real Prometheus, with the shipped config and rules, scrapes three lab guests and this host."""
import contextlib
import json
import shutil

import pytest

from harness import Daemon, Lab, Prometheus, wait_for
from harness.dashboards import PROMETHEUS, fill, find_panel, labels_shown, panels
from harness.truth import true_flops, true_shares

LABS = {name: Lab(name, cpus=2) for name in ("spr", "zen4", "haswell")}
SPR_CONFIG = "{presets: [ipc, flops, topdown, topdown2], cgroups: {include: [job]}}"
JOB = "mkdir /sys/fs/cgroup/job; (echo 0 >/sys/fs/cgroup/job/cgroup.procs; while sleep 0.2; do :; done) &"

# The lab has no uncore, and no four hosts of a kind. host/test_dashboard_values.py gives these their data.
WITHOUT_DATA = {"Power", "Memory bandwidth", "FLOPS per watt", "Arithmetic intensity", "Lowest IPC against peers",
                "Clock", "Busy", "Bottlenecks now", "What each bottleneck costs", "Cycles lost to each bottleneck"}
# Nor has it pods, jobs or limits: host/test_workload_dashboards.py and long/test_kubelet.py have.
WITHOUT_DATA |= {"Namespaces", "Top-down by workload", "Who wastes an allocation", "Throttled by its own limit",
                 "Who fills the cache", "Cache misses by workload"}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """The Prometheus, and each lab's `instance`."""
    files = shutil.copytree(PROMETHEUS, tmp_path_factory.mktemp("fleet") / "prometheus")
    with contextlib.ExitStack() as stack:
        ports = {name: stack.enter_context(lab.serve(*([SPR_CONFIG, JOB] if name == "spr" else [])))
                 for name, lab in LABS.items()}
        ports["here"] = stack.enter_context(Daemon()).port
        instances = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        (files / "pmustatd.targets.yml").write_text(json.dumps([{"targets": list(instances.values())}]))
        prometheus = stack.enter_context(Prometheus(config_file=files / "prometheus.yml"))
        wait_for(lambda: prometheus.query("count(instance:pmu_ipc:ratio_rate1m offset 16s) >= 3"), "the rules",
                 timeout=300, interval=1)
        yield prometheus, instances


def by(prometheus, label, expression):
    return {labels.get(label): value for labels, value in prometheus.query(expression)}


def total_flops(lab):
    truths = [true_flops(truth) for truth in lab.truth["cpus"]]
    return {precision: sum(truth[precision] for truth in truths) for precision in truths[0]}


@pytest.mark.parametrize("name", LABS)
def test_the_recorded_values_are_the_truth(fleet, name):
    prometheus, instances = fleet
    host, truth = f'{{instance="{instances[name]}"}}', LABS[name].truth["cpus"][0]
    [(_, ipc)] = prometheus.query("instance:pmu_ipc:ratio_rate1m" + host)
    assert ipc == pytest.approx(truth["ipc"], rel=0.001)
    assert by(prometheus, "category", "instance_category:pmu_topdown:ratio_rate1m" + host) == pytest.approx(
        true_shares(truth), abs=0.01)
    assert by(prometheus, "precision", "instance_precision:pmu_flops:rate1m" + host) == pytest.approx(
        total_flops(LABS[name]), rel=0.03)


def test_every_host_is_up(fleet):
    prometheus, instances = fleet
    assert by(prometheus, "instance", "up") == dict.fromkeys(instances.values(), 1)


def answer(fleet, target):
    prometheus, instances = fleet
    return prometheus.query(fill(target["expr"], job="pmustatd", instance=instances["spr"], microarchitecture=".*",
                                 kind=".*", workload_namespace=".*"))


@pytest.mark.parametrize("dashboard", ["fleet", "host", "workloads"])
def test_every_query_gives_data_with_the_labels_of_its_legend(fleet, dashboard):
    if dashboard == "workloads":  # it ranks by the rates at whole minutes
        fleet[0].wait_for_result("count_over_time(instance_cgroup:pmu_flops:rate1m[5m:1m])")
    for panel in panels(dashboard):
        for target in panel["targets"]:
            rows = answer(fleet, target)
            assert rows or panel["title"] in WITHOUT_DATA, panel["title"]
            for labels, _ in rows:
                assert labels_shown(panel, target) - {"core_type", "cluster"} <= set(labels), panel["title"]


def test_the_headline_panels(fleet):
    def shown(dashboard, title):
        [(_, value)] = answer(fleet, find_panel(dashboard, title)["targets"][0])
        return value

    spr = LABS["spr"].truth["cpus"][0]
    assert shown("fleet", "Hosts") == 4
    assert shown("fleet", "FLOPS") == pytest.approx(
        sum(sum(total_flops(lab).values()) for lab in LABS.values()), rel=0.03)
    assert shown("host", "IPC") == pytest.approx(spr["ipc"], rel=0.001)
    assert shown("host", "FLOPS") == pytest.approx(sum(total_flops(LABS["spr"]).values()), rel=0.03)
    assert shown("host", "Backend bound") == pytest.approx(spr["backend_bound"], abs=0.01)
