"""In a guest of KVM, whose PMU is less than it says."""
import re

import pytest

from harness import ROOT, Lab
from harness.lab import as_program_library
from harness.truth import Span, check_ipc, check_topdown

LAB = Lab("spr", cpus=2, kvm_listing_slots=True, deny=("FP_ARITH_*",))

# The kernel's tracing shows the type and the config of each event that anyone tries to open.
SCENARIO = """
    record listed ls /sys/bus/event_source/devices/cpu/events
    mount -t tracefs tracefs /sys/kernel/tracing
    cd /sys/kernel/tracing
    echo 'p:open __x64_sys_perf_event_open type=+u0(+112($arg1)):u32 config=+u8(+112($arg1)):x64' >kprobe_events
    echo 1 >events/kprobes/open/enable
    cd - >/dev/null

    start_daemon --config.file config.yaml
    scrape metrics
    scrape_often metrics 1 3
    record opens grep -o 'type=.*' /sys/kernel/tracing/trace
"""
CONFIG = """
presets: [ipc, flops, topdown, frequency]
groups: [{name: mine, events: [slots, branches, LLC-load-misses]}]
"""


@pytest.fixture(scope="module")
def seen():
    return LAB.run(SCENARIO, {"config.yaml": CONFIG})


@pytest.fixture
def span(seen):
    return Span(*seen.scrapes("metrics"))


def test_slots_is_listed_and_never_opened(seen, span):
    assert "slots" in seen.output("listed").split()
    opens = seen.output("opens").splitlines()
    assert "type=4 config=0x1a4" in opens and "type=4 config=0x400" not in opens
    assert span.last.one("pmu_event_available", event="slots").labels["reason"] == "unsupported_event"


def test_general_counters_stand_in(span):
    for truth in LAB.truth["cpus"]:
        check_ipc(span, truth)
        check_topdown(span, truth)


def test_frequency_comes_from_reference_cycles(span):
    """The lab's factor is the share of the time in which a CPU is busy."""
    for truth in LAB.truth["cpus"]:
        hertz = truth["events_per_second"]["CPU_CLK_UNHALTED.THREAD"] / truth["factor"]
        assert span.last.value("pmu_frequency_hertz", cpu=truth["cpu"]) == pytest.approx(hertz, rel=0.005)
        assert span.last.value("pmu_busy_ratio", cpu=truth["cpu"]) == pytest.approx(truth["factor"], abs=0.005)


def test_filtered_flops_are_withheld(seen):
    for metrics in seen.scrapes("metrics"):
        assert metrics.reason("flops") == "implausible" and "pmu_flops_total" not in metrics
    assert "known arithmetic counted 0" in seen.log


def test_an_event_that_kvm_lacks_takes_nothing_else_with_it(span):
    assert span.last.one("pmu_event_available", event="LLC-load-misses").labels["reason"] == "unsupported_event"
    assert span.last.value("pmu_event_available", event="branches") == 1


def test_a_filter_is_told_from_an_integer_workload_and_any_count_clears_the_doubt(tmp_path):
    """Here only program 1 has FLOPS. The lab ignores the daemon's arithmetic, so that counts if it is program 1."""
    steady = (ROOT / "tests/lab/workloads/spr/steady.ini").read_text()
    (tmp_path / "integer.ini").write_text(re.sub(r"^(FP_ARITH.*umask=\w+) .*", r"\1 0", steady, flags=re.MULTILINE))
    seen = Lab("spr", tmp_path / "integer.ini", cpus=2, kvm=True).run("""
        echo 'cpus: 1' >config.yaml
        taskset -p 1 $$ >/dev/null
        DAEMON_PREFIX="env PROGRAM=1 LD_PRELOAD=./as_program.so"
        start_daemon --config.file config.yaml
        scrape_often integer 1 0.5
        stop_daemon

        DAEMON_PREFIX=
        start_daemon --config.file config.yaml
        scrape_often doubted 1 0.5
        taskset -c 1 $LOAD 1 2 # a group that has only read 0 gets a look at least this often
        scrape_often cleared 1 0.5
    """, {"as_program.so": as_program_library()})
    assert seen.scrape("integer").total("pmu_flops_total") == 0
    assert [seen.scrape(name).reason("flops") for name in ("doubted", "cleared")] == ["implausible", "ok"]
