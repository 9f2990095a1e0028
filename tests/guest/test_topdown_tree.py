"""The presets topdown_tree and bottleneck, `why` and vendors' metrics, on a workload whose whole tree is known."""
import json
import re

import pytest

from harness import Lab
from harness.topdown import check_nodes, nodes_of, path_of, truth
from harness.truth import Span, check_ipc, flops_in

# Made up by us, in the syntax of Linux's files. The workloads' truths have the values.
CATALOG = [
    {"MetricName": "tma_info_thread_clks", "MetricExpr": "cycles"},
    {"MetricName": "tma_info_thread_ipc", "MetricExpr": "d_ratio(instructions, tma_info_thread_clks)",
     "MetricGroup": "Ours;Summary"},
    {"MetricName": "tma_Clock.Rate", "MetricExpr": "tma_info_thread_clks / ref\\-cycles * TSC / duration_time",
     "MetricGroup": "Ours", "ScaleUnit": "1e-9GHz"},
    {"MetricName": "kernel", "MetricExpr": "cycles:k / (no_such_event if #has_pmem else cycles)",
     "MetricGroup": "Ours", "ScaleUnit": "100%"},
    {"MetricName": "cpus", "MetricExpr": "#num_cpus_online", "MetricGroup": "Ours"},
]


@pytest.fixture(scope="module")
def true():
    return truth("spr-memory")


@pytest.fixture(scope="module")
def lab(true):
    return Lab(true.machine, true.workload, cpus=2)


@pytest.fixture(scope="module")
def seen(lab):
    return lab.run("""
        start_daemon --config.file tree.yaml
        scrape_often tree 1 12
        stop_daemon

        start_daemon --config.file bottleneck.yaml
        scrape_often bottleneck 12 1
        record why $PMUSTATD why
        record why-json $PMUSTATD why --json --cpu-list 1
        record why-nobody /usr/bin/setpriv --reuid 1234 --regid 1234 --clear-groups $PMUSTATD why
        record status get /
        stop_daemon

        record why-alone $PMUSTATD why --duration 8s --cpu-list 1
    """, {"tree.yaml": "{presets: [topdown_tree], aggregate: host, catalogs: [ours.json], vendor_metrics: [ours]}",
          "bottleneck.yaml": "presets: [ipc, flops, topdown, bottleneck]", "ours.json": json.dumps(CATALOG)})


def test_every_node(seen, true):
    nodes = nodes_of(seen.scrape("tree"))
    assert set(nodes) == set(true.nodes) - {"pmm_bound"}
    check_nodes(nodes, true.nodes)


def test_nodes_name_their_parents_and_levels(seen, true):
    names = true.path.split("/")
    for level, (parent, node) in enumerate(zip(["", *names], names), 1):
        assert seen.scrape("tree").one("pmu_topdown_node_ratio", node=node).labels == {
            "node": node, "parent": parent, "level": str(level)}


def test_the_whole_tree_has_the_path_too(seen, true):
    assert path_of(seen.scrape("tree")) == true.path


def test_vendors_metrics_hold_for_a_sum_of_cpus(seen, lab):
    metrics, cpu = seen.scrape("tree"), lab.truth["cpus"][0]
    rates = cpu["events_per_second"]
    hertz = rates.get("CPU_CLK_UNHALTED.THREAD") or rates["ls_not_halted_cyc"]
    expected = {"tma_info_thread_ipc": cpu["ipc"], "tma_clock_rate": hertz / 1e9, "kernel": 0.2, "cpus": 2}
    if metrics.reason("vendor_tma_clock_rate") != "ok" and lab.machine == "zen4":  # ref-cycles came with Linux 6.10
        del expected["tma_clock_rate"]
    assert {name: metrics.value(f"pmu_vendor_{name}") for name in expected} == pytest.approx(expected, rel=0.01)
    assert "Unit: fraction." in metrics.helps["pmu_vendor_kernel"]


def test_bottleneck_names_the_true_path_and_no_other(seen, true):
    scrapes = seen.scrapes("bottleneck")
    assert {path for scrape in scrapes for path in scrape.label_values("pmu_bottleneck_info", "path")} == {true.path}
    assert [path_of(scrape, cpu=cpu) for scrape in scrapes[-3:] for cpu in (0, 1)] == [true.path] * 6


def test_bottleneck_serves_levels_1_and_2_and_the_children_of_the_path(seen, true):
    expected = {sample.labels["node"] for sample in seen.scrape("tree").select("pmu_topdown_node_ratio")
                if sample.labels["level"] in "12" or sample.labels["parent"] in true.path.split("/")}
    for cpu in (0, 1):
        nodes = nodes_of(seen.scrapes("bottleneck")[-1], cpu=cpu)
        assert set(nodes) == expected
        check_nodes(nodes, true.nodes)


def test_ipc_and_flops_do_not_suffer(seen, lab):
    scrapes = seen.scrapes("bottleneck")
    for cpu in lab.truth["cpus"]:
        check_ipc(Span(scrapes[0], scrapes[-1]), cpu)
        # The workloads also list sums of these.
        flops = flops_in({name: rate for name, rate in cpu["events_per_second"].items()
                          if name.endswith(("_DOUBLE", "_SINGLE", "_HALF", "_flops"))})
        assert Span(scrapes[0], scrapes[-1]).rate("pmu_flops_total", cpu=cpu["cpu"]) == pytest.approx(flops, rel=0.01)


@pytest.mark.parametrize("name, cpus", [("why", "0-1"), ("why-alone", "1")])
def test_why_prints_the_tree(seen, true, name, cpus):
    output = seen.output(name)
    assert f"cpu {cpus}: {true.path}\n" in output
    assert ("counting for 8 s" in output) == (name == "why-alone")
    rows = re.findall(r"^( +)(\w+) +(-?[\d.]+)% \|(#*) *\|( <==)?$", output, re.MULTILINE)
    check_nodes({node: float(percent) / 100 for _, node, percent, _, _ in rows}, true.nodes)
    (indent, node, _, bar, _), = [row for row in rows if row[4]]
    assert node == true.path.split("/")[-1] and len(indent) == 2 * len(true.path.split("/"))
    assert len(bar) == pytest.approx(25 * true.nodes[node], abs=1)


def test_why_as_json(seen, true):
    place, = json.loads(seen.output("why-json"))
    assert (place["cpu"], place["path"]) == (1, true.path)
    assert " ".join(seen.output("why").split()).endswith(place["advice"])
    check_nodes({node["node"]: node["ratio"] for node in place["nodes"]}, true.nodes)


def test_any_user_may_ask_why(seen, true):
    assert true.path in seen.output("why-nobody")


def test_the_status_page_shows_the_path(seen, true):
    assert true.path in seen.output("status")
