"""The tests of tests/guest/test_topdown_tree.py on the other CPUs, and further paths and hosts."""
import pytest

from guest.test_topdown_tree import *  # noqa: F401, F403
from harness import Lab
from harness.topdown import DERIVED, check_nodes, derived, nodes_of, path_of, truth

CONFIG = {"config.yaml": "presets: [ipc, flops, topdown, bottleneck]"}
DEEPEST = max(DERIVED, key=len)


@pytest.fixture(scope="module", params=["skylake-frontend", "zen4-memory"])
def true(request):
    return truth(request.param)


def lab_for(tmp_path, path, change_after=None, **options):
    (tmp_path / "workload.ini").write_text(derived(path, change_after))
    return Lab(truth(DERIVED[path][0]).machine, tmp_path / "workload.ini", **{"cpus": 2} | options)


@pytest.mark.parametrize("path", DERIVED, ids=lambda path: path.split("/")[-1])
def test_other_paths(tmp_path, path):
    seen = lab_for(tmp_path, path).run("start_daemon --config.file config.yaml; scrape_often a 1 15", CONFIG)
    assert path_of(seen.scrape("a"), cpu=0) == path_of(seen.scrape("a"), cpu=1) == path


@pytest.mark.parametrize("settings", ["", "window: 5m\naggregate: socket", "multiplex: kernel"],
                         ids=["default", "long-window", "kernel"])
def test_a_new_bottleneck_is_found_within_20_s(tmp_path, settings):
    scrapes = lab_for(tmp_path, DEEPEST, change_after=25).run(
        "start_daemon --config.file config.yaml; scrape_often a 48 1",
        {"config.yaml": f"{CONFIG['config.yaml']}\n{settings}"}).scrapes("a")
    paths = [(scrape.time, scrape.label_values("pmu_bottleneck_info", "path")) for scrape in scrapes]
    assert {path for time, found in paths if 19 < time < 23 for path in found} == {truth("spr-memory").path}
    since = max(time for time, found in paths if found != {DEEPEST})
    print(f"found after {since + 1 - 25:.0f} s")
    assert since + 1 < 25 + 20 and paths[-1][1] == {DEEPEST}
    assert not scrapes[-1].select("pmu_topdown_node_ratio", node="dram_bound")


def test_a_guest_without_slots_or_offcore_registers():
    known = truth("spr-memory")
    metrics = Lab("spr", known.workload, cpus=1, kvm=True).run(
        "start_daemon --config.file config.yaml; scrape_often a 1 15", {"config.yaml": "presets: [topdown_tree]"}
    ).scrape("a")
    nodes = nodes_of(metrics, cpu=0)
    assert path_of(metrics, cpu=0) == known.path and len(nodes) > 80 and "false_sharing" not in nodes
    check_nodes(nodes, known.nodes)


def test_events_that_a_hypervisor_filters_name_no_bottleneck():
    """They read 0, which would make every slot backend bound. With SMT, the preset topdown is not there to notice."""
    metrics = Lab("skylake", cpus=2, threads=2, deny=("UOPS_*", "IDQ_*")).run(
        "start_daemon --config.file config.yaml; scrape_often a 1 5", {"config.yaml": "presets: [bottleneck]"}
    ).scrape("a")
    assert metrics.label_values("pmu_metric_available", "metric") == {"ipc", "bottleneck"}
    assert metrics.reason("bottleneck") == "implausible"
    assert "pmu_bottleneck_info" not in metrics and "pmu_topdown_node_ratio" not in metrics
