"""The cross-built daemon on Linux's real POWER10 driver.

QEMU counts cycles and instructions, and stops a CPU's counters when one reaches 2^31, after two seconds.
FLOP events open, obey the driver's constraints and read 0.
"""
import pytest

from harness import Qemu
from harness.truth import Span

FLOP_EVENTS = ["PM_1FLOP_CMPL", "PM_2FLOP_CMPL", "PM_4FLOP_CMPL", "PM_8FLOP_CMPL"]

# A group for each event only puts its running time on show. The second must hold many rounds.
ROTATION = "slice: 2ms\ngroups:\n" + "".join(f"  - {{name: {event}, events: [{event}]}}\n"
                                             for event in FLOP_EVENTS)


@pytest.fixture(scope="module")
def seen():
    return Qemu("ppc64el").run("""
        start_daemon
        scrape_often default 1 0.5
        stop_daemon

        start_daemon --config.file rotation.yaml
        scrape rotation
        scrape_often rotation 1 1
    """, {"rotation.yaml": ROTATION})


def test_a_power10_has_ipc_and_flops_but_no_slots(seen):
    metrics = seen.scrape("default")
    assert metrics.one("pmu_cpu_info").labels["microarchitecture"] == "power10"
    assert metrics.reason("ipc") == metrics.reason("flops") == "ok"
    assert 0 < metrics.value("pmu_instructions_per_cycle", cpu=0) <= 1.001
    assert metrics.label_values("pmu_flops_total", "precision") == {"mixed"}
    assert metrics.reason("topdown") == "unsupported_cpu"


def test_the_four_flop_events_take_turns_on_pmc4(seen):
    span = Span(*seen.scrapes("rotation"))
    coverage = {event: span.coverage(event, cpu=0) for event in FLOP_EVENTS}
    assert coverage == pytest.approx(dict.fromkeys(FLOP_EVENTS, 1 / 4), abs=0.05)
    assert span.last.reason("flops") == "ok"
