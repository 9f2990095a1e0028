"""The lab's workloads that have a true top-down tree, and others that are derived from them.

A truth has every node of the tree of Linux 6.12, 20 other metrics, and the path. Values are per CPU, before
`ScaleUnit`, with SMT off. perf 6.12 agrees with them in the lab.
"""
import json
import re
from dataclasses import dataclass

import pytest

from .paths import ROOT

DIRECTORY = ROOT / "tests/guest/topdown"
N_OTHER_METRICS = 20
SPR_STEP = 17347.8 / 255  # the PERF_METRICS register counts in 255ths of the slots


@dataclass(frozen=True)
class Truth:
    machine: str
    workload: object
    nodes: dict
    others: dict
    path: str


def truth(name):
    values = json.loads((DIRECTORY / f"{name}-truth.json").read_text())
    path, items = values.pop("path"), list(values.items())
    return Truth(name.split("-")[0], DIRECTORY / f"{name}.ini",
                 {node.removeprefix("tma_"): value for node, value in items[:-N_OTHER_METRICS]},
                 dict(items[-N_OTHER_METRICS:]), "/".join(node.removeprefix("tma_") for node in path))


CORE_BOUND = {"topdown-mem-bound": 30 * SPR_STEP, "TOPDOWN.MEMORY_BOUND_SLOTS": 30 * SPR_STEP}
# Each path has a workload, and the rates in which it differs from that. dram_bound stays at 0.48, as a decoy.
DERIVED = {
    "backend_bound/core_bound/divider": ("spr-memory", CORE_BOUND | {"ARITH.DIV_ACTIVE": 1500}),
    "backend_bound/memory_bound/dram_bound/mem_latency/local_mem":
        ("spr-memory", {"OFFCORE_REQUESTS_OUTSTANDING.ALL_DATA_RD:cmask4": 200}),
    "backend_bound/core_bound/ports_utilization/ports_utilized_3m/alu_op_utilization/port_0":
        ("spr-memory", CORE_BOUND | {
            "EXE_ACTIVITY.1_PORTS_UTIL": 700, "UOPS_EXECUTED.CYCLES_GE_3": 1800, "UOPS_DISPATCHED.PORT_0": 2400,
            "UOPS_DISPATCHED.PORT_1": 1800, "UOPS_DISPATCHED.PORT_5_11": 1500, "UOPS_DISPATCHED.PORT_6": 1200}),
    # Retiring is below its own threshold, and counts because of its child.
    "retiring/heavy_operations/microcode_sequencer/assists":
        ("spr-memory", CORE_BOUND | {
            "topdown-retiring": 170 * SPR_STEP, "topdown-be-bound": 45 * SPR_STEP, "topdown-fe-bound": 34 * SPR_STEP,
            "topdown-heavy-ops": 80 * SPR_STEP, "UOPS_RETIRED.MS": 4500, "ASSISTS.ANY": 45}),
    "frontend_bound/frontend_bound_latency":
        ("zen4-memory", {"de_no_dispatch_per_slot.backend_stalls": 5000,
                         "de_no_dispatch_per_slot.no_ops_from_frontend": 12141,
                         "de_no_dispatch_per_slot.no_ops_from_frontend:cmask0x6": 1500}),
}


def derived(path, change_after=None):
    """The text of the workload that has `path`: from the start, or from `change_after` seconds after the boot."""
    base, rates = DERIVED[path]
    text = truth(base).workload.read_text().partition("[cpu expect]")[0]
    for name, rate in rates.items():
        kept = r"\1 \2" if change_after else r"\1"
        text, n = re.subn(rf"^({re.escape(name)} += \S+) +(\S+)$", f"{kept} {rate:.5f}", text, flags=re.MULTILINE)
        assert n == 1, name
    if change_after:
        text = text.replace("[workload]\n", f"[workload]\nperiod_ms = 1000000\nduty = {change_after / 1000}\n")
    return text


def nodes_of(metrics, **place):
    return {sample.labels["node"]: sample.value for sample in metrics.select("pmu_topdown_node_ratio", **place)}


def check_nodes(measured, true):
    for node, value in measured.items():
        assert value == pytest.approx(true[node], abs=0.005, rel=0.02), node


def path_of(metrics, **place):
    sample = metrics.one("pmu_bottleneck_info", **place)
    assert sample.value == 1 and sample.labels["path"].split("/")[-1] == sample.labels["node"]
    return sample.labels["path"]
