"""Level 2, the example for numerical jobs, `check` and `verify`, on the lab's Sapphire Rapids."""
import re

import pytest

from harness import ROOT, Lab
from harness.truth import Span, check_ipc

LAB = Lab("spr", cpus=2)


@pytest.fixture(scope="module")
def seen():
    return LAB.run("""
        for config in level2 hpc; do
            start_daemon --config.file $config.yaml
            scrape $config
            scrape_often $config 1 5
            stop_daemon
            record check-$config $PMUSTATD check --config.file $config.yaml
        done
        record verify $PMUSTATD verify --seconds 0.2 instructions double-scalar-add
    """, {"level2.yaml": "presets: [ipc, topdown, topdown2, cache, branch]",
          "hpc.yaml": ROOT / "conf/examples/sapphirerapids-hpc.yaml"})


def test_level_2(seen):
    span = Span(*seen.scrapes("level2"))
    for truth in LAB.truth["cpus"]:
        expected = {}
        for parent, first, rest in [("retiring", "heavy_operations", "light_operations"),
                                    ("bad_speculation", "branch_mispredicts", "machine_clears"),
                                    ("frontend_bound", "fetch_latency", "fetch_bandwidth"),
                                    ("backend_bound", "memory_bound", "core_bound")]:
            expected |= {first: truth[first], rest: truth[parent] - truth[first]}
            assert span.last.label_values("pmu_topdown_level2_slots_total", "category", parent=parent) == {first, rest}
        assert span.shares("pmu_topdown_level2_slots_total", truth["cpu"]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("ratio", ["cache_miss_ratio", "branch_miss_ratio"])
def test_miss_ratios(seen, ratio):
    measured = seen.scrapes("level2")[-1].value(f"pmu_{ratio}", cpu=1)
    assert measured == pytest.approx(LAB.truth["cpus"][1][ratio], rel=0.01)


def test_the_example_for_numerical_jobs(seen):
    span, truth = Span(*seen.scrapes("hpc")), LAB.truth["cpus"][1]
    rates = truth["events_per_second"]
    vector = sum(rate for name, rate in rates.items() if re.match(r"FP_ARITH.*\.\d+B_PACKED", name))
    scalar = sum(rate for name, rate in rates.items() if re.match(r"FP_ARITH.*\.SCALAR_", name))
    expected = {
        "vectorisation_ratio": vector / (scalar + vector),
        "retiring_ratio": truth["retiring"],
        "x87_use_ratio": truth["retiring"] * rates["UOPS_EXECUTED.X87"] / rates["UOPS_EXECUTED.THREAD"],
        "turbo_ratio": rates["CPU_CLK_UNHALTED.THREAD"] / rates["CPU_CLK_UNHALTED.REF_TSC"],
        "flops_per_core_cycle": truth["flops"] / rates["CPU_CLK_UNHALTED.DISTRIBUTED"],
        "user_utilisation_ratio": truth["factor"] * LAB.truth["user_share"],
    }
    assert {name: span.last.value(f"pmu_{name}", cpu=1) for name in expected} == pytest.approx(expected, rel=0.01)
    assert span.rate("pmu_flops_total", cpu=1) == pytest.approx(truth["flops"] * LAB.truth["user_share"], rel=0.01)
    check_ipc(span, truth)


@pytest.mark.parametrize("config", ["level2", "hpc"])
def test_check_foretells_the_number_of_series(seen, config):
    served = [sample for sample in seen.scrapes(config)[-1].samples if "cpu" in sample.labels]
    assert f" {len(served)} series of measurements" in seen.output(f"check-{config}")


def test_verify_reports_a_miss_since_the_lab_ignores_the_code(seen):
    assert seen["verify"].status == 1
    assert re.search(r"^double-scalar-add.* MISS", seen["verify"].output, re.MULTILINE)
