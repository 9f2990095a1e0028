"""With no config, every machine of the lab gives the right IPC, FLOPS and top-down, or a reason."""
import pytest

from harness import Lab, promtool_check
from harness.docs import BLOCKS, example_test
from harness.lab import MACHINES
from harness.truth import (Span, check_flops, check_flops_gauge, check_ipc, check_ipc_gauge,
                           check_no_counter_falls, check_topdown, check_topdown_gauge, true_flops,
                           true_shares)

# The directory of Linux's pmu-events for each machine's family and model.
MICROARCHITECTURES = {"alderlake": "alderlake", "goldmont": "goldmont", "haswell": "haswell",
                      "icelake": "icelakex", "skylake": "skylakex", "spr": "sapphirerapids",
                      "zen3": "amdzen3", "zen4": "amdzen4"}

LABS = {machine + "-watchdog" * watchdog: Lab(machine, nmi_watchdog=watchdog)
        for machine in MACHINES for watchdog in (False, True)}
LABS["spr-linux-6.12"] = Lab("spr", kernel="6.12", nmi_watchdog=True)


@pytest.fixture(scope="module", params=LABS)
def lab(request):
    return LABS[request.param]


@pytest.fixture(scope="module")
def seen(lab):
    return lab.run("""
        record watchdog cat /proc/sys/kernel/nmi_watchdog
        record release uname -r
        start_daemon
        scrape metrics
        scrape_often metrics 4 2.5
    """)


@pytest.fixture
def scrapes(seen):
    return seen.scrapes("metrics")


@pytest.fixture
def span(scrapes):
    return Span(scrapes[0], scrapes[-1])


def test_the_guest_is_as_asked(lab, seen):
    assert int(seen.output("watchdog")) == lab.nmi_watchdog
    assert seen.output("release").startswith(f"{lab.kernel}.")


@pytest.mark.parametrize("check", [check_ipc, check_flops, check_topdown])
def test_counters_and_gauges(lab, span, check):
    for truth in lab.truth["cpus"]:
        check(span, truth)


@pytest.mark.parametrize("check", [check_ipc_gauge, check_flops_gauge, check_topdown_gauge])
def test_gauges_are_right_from_the_first_scrape(lab, scrapes, check):
    for metrics in scrapes:
        for truth in lab.truth["cpus"]:
            check(metrics, truth)


def test_instructions_are_right_in_themselves(lab, span):
    """The first scrape follows the daemon's own snapshot at once, and sharing that would be up to 1% off."""
    for truth in lab.truth["cpus"]:
        rates = truth["events_per_second"]
        expected = rates.get("INST_RETIRED.ANY") or rates["ex_ret_instr"]
        assert span.rate("pmu_instructions_total", cpu=truth["cpu"]) == pytest.approx(expected, rel=0.002)


@pytest.mark.parametrize("metric, true_values", [("flops", true_flops), ("topdown", true_shares)])
def test_what_a_cpu_cannot_count_has_a_reason(lab, span, metric, true_values):
    reasons = {truth["pmu"]: "ok" if true_values(truth) else "unsupported_cpu" for truth in lab.truth["cpus"]}
    assert span.last.reason(metric) == ("ok" if "ok" in reasons.values() else "unsupported_cpu")
    if len(reasons) > 1:
        for pmu, reason in reasons.items():
            sample = span.last.one("pmu_core_type_metric_available", core_type=pmu, metric=metric)
            assert (sample.labels["reason"], sample.value) == (reason, reason == "ok")


def test_the_cpu_is_recognised(lab, span):
    assert span.last.one("pmu_cpu_info").labels["microarchitecture"] == MICROARCHITECTURES[lab.machine]
    for truth in lab.truth["cpus"]:
        labels = span.last.one("pmu_cycles_total", cpu=truth["cpu"]).labels
        assert labels.get("core_type") == (None if truth["pmu"] == "cpu" else truth["pmu"])


def test_no_counter_falls_and_no_reading_is_rejected(scrapes):
    check_no_counter_falls(scrapes)
    assert scrapes[-1].value("pmu_rejected_readings_total") == 0


def test_promtool_is_silent(span):
    assert promtool_check(span.last.text) == ""


def test_the_manuals_example_of_a_test():
    (text,) = (text for _, language, text in BLOCKS if language == "python" and "Lab(" in text)
    example_test(text, Lab=Lab, Span=Span, check_flops=check_flops)()
