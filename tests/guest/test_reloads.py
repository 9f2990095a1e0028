"""Reloads and hotplug under a real kernel: what does not change counts on."""
import re

import pytest

from harness import Lab
from harness.truth import Span, check_flops_gauge, check_headline_metrics, check_no_counter_falls

LAB = Lab("spr", cpus=6)
# No reload touches the group of cpu-clock, and it is read just after cycles and instructions. So it is their clock.
PLAIN = """
window: 60s
metrics: [{name: window, expr: seconds + 0 * cycles}]
groups:
  - {name: clock, events: [cpu-clock]}
"""
WITH_A_GROUP = PLAIN + "  - {name: extra, events: [branches, branch-misses]}\n"


@pytest.fixture(scope="module")
def seen():
    return LAB.run("""
        use() { cp $1.yaml /run/config.yaml; }
        use plain
        start_daemon --config.file /run/config.yaml --log.level debug
        scrape_often before 2 1
        for _ in $(seq 10); do
            for config in more plain; do
                use $config
                $PMUSTATD reload
                scrape during
                sleep 0.1
            done
        done
        scrape_often after 1 0.2

        /usr/bin/strace -y -e trace=perf_event_open,close -o /run/trace -p $daemon 2>/run/strace &
        wait_until grep attached /run/strace
        $PMUSTATD reload
        scrape_often unchanged 1 0.2
        record unchanged-calls cat /run/trace

        echo 0 >/sys/devices/system/cpu/cpu3/online
        scrape_often away 1 1.5
        echo 1 >/sys/devices/system/cpu/cpu3/online
        scrape_often back 1 2
        record hotplug-calls cat /run/trace
        kill $!
        wait $! || true
    """, {"plain.yaml": PLAIN, "more.yaml": WITH_A_GROUP})


def seconds_lost(span, cpus, family, event):
    """The sum over these CPUs of the time for which the event is missing."""
    clocks = {cpu: span.increase("pmu_events_total", cpu=cpu, event="cpu-clock") / 1e9 for cpu in cpus}
    assert list(clocks.values()) == pytest.approx([span.seconds] * len(cpus), abs=0.02)
    return sum(abs(clock - span.increase(family, cpu=cpu) / LAB.truth["cpus"][cpu]["events_per_second"][event])
               for cpu, clock in clocks.items())


ANCHORS = [("pmu_cycles_total", "CPU_CLK_UNHALTED.THREAD"), ("pmu_instructions_total", "INST_RETIRED.ANY")]


@pytest.mark.parametrize("family, event", ANCHORS)
def test_twenty_reloads_cost_under_two_hundredths_of_a_second(seen, family, event):
    span = Span(seen.scrapes("before")[-1], seen.scrape("after"))
    assert seconds_lost(span, range(LAB.cpus), family, event) < 0.02


def test_gauges_keep_their_window_and_stay_right(seen):
    scrapes = seen.scrapes("before", "during", "after")
    check_no_counter_falls(scrapes)
    for metrics in scrapes:
        for truth in LAB.truth["cpus"]:
            check_flops_gauge(metrics, truth)
    span = Span(scrapes[0], scrapes[-1])
    assert scrapes[-1].value("pmu_window", cpu=0) > span.seconds
    for metric in ("ipc", "flops", "topdown"):
        assert span.increase("pmu_metric_unavailable_seconds_total", metric=metric) == 0
    for truth in LAB.truth["cpus"]:
        check_headline_metrics(span, truth)


def test_an_unchanged_config_opens_and_closes_no_counter(seen):
    calls = seen.output("unchanged-calls")
    assert "config.yaml" in calls
    assert "perf_event_open(" not in calls and "anon_inode:[perf_event]" not in calls


def test_one_cpu_that_goes_and_returns_costs_the_others_nothing(seen):
    assert "anon_inode:[perf_event]" in seen.output("hotplug-calls")
    assert set(re.findall(r"perf_event_open\(\{.*\}, -1, (\d+), ", seen.output("hotplug-calls"))) == {"3"}
    span = Span(seen.scrape("unchanged"), seen.scrape("back"))
    assert seconds_lost(span, [0, 1, 2, 4, 5], *ANCHORS[0]) < 0.005
    assert span.last.value("pmu_window", cpu=0) > span.last.time - seen.scrapes("before")[0].time
    assert span.increase("pmu_metric_unavailable_seconds_total", metric="ipc") > 0


@pytest.mark.parametrize("line", [
    r"CPU 0: tried \d+ events, up to \S+, in \d+ us: they run",
    r"CPU 0: tried \d+ events, .*: unsupported_event, Invalid argument",
    r"CPU 0: made plan 1 from \d+ findings: \d+ events stay on, there are 2 turns",
    r"CPU 5: opened a group of \d+ events, from \S+ on, as a turn",
    r"CPU 5: \d+ groups stay, \d+ are new and \d+ are closed",
])
def test_the_debug_log_tells_why(seen, line):
    assert re.search(f"^debug: {line}", seen.log, re.MULTILINE)
