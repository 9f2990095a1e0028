"""CPUs that go offline, appear late or are isolated, under a real kernel."""
import re

import pytest

from harness import Lab
from harness.truth import (Span, check_flops_gauge, check_headline_metrics, check_ipc_gauge,
                           check_no_counter_falls, check_topdown_gauge)

# CPU 4 is present, but has never been online.
HOTPLUG = Lab("spr", cpus=5, kernel_arguments="maxcpus=4")
ISOLATION = Lab("spr", cpus=5, kernel_arguments="isolcpus=1 nohz_full=3")


def counted_cpus(metrics, name="pmu_instructions_per_cycle"):
    return {int(cpu) for cpu in metrics.label_values(name, "cpu")}


@pytest.fixture(scope="module")
def hotplug():
    return HOTPLUG.run("""
        set_online() { echo $2 >/sys/devices/system/cpu/cpu$1/online; }
        blink() { set_online $1 0 && set_online $1 1; }
        watch() { # NAME: from two seconds after a change
            sleep 2
            scrape $1
            sleep 3
            scrape $1
        }

        set_online 1 0
        start_daemon
        watch gap

        set_online 1 1 && set_online 1 0
        scrape_often visited 1 2

        record leave set_online 2 0
        watch away
        record return set_online 2 1
        watch back

        record blink blink 3
        watch blinked

        set_online 1 1
        set_online 4 1
        watch joined
    """)


@pytest.mark.parametrize("phase, cpus", [("gap", {0, 2, 3}), ("away", {0, 3}), ("back", {0, 2, 3}),
                                         ("blinked", {0, 2, 3}), ("joined", {0, 1, 2, 3, 4})])
def test_the_online_cpus_count_within_two_seconds(hotplug, phase, cpus):
    span = Span(*hotplug.scrapes(phase))
    assert counted_cpus(span.first) == counted_cpus(span.last) == cpus
    for cpu in cpus:
        truth = HOTPLUG.truth["cpus"][cpu]
        check_headline_metrics(span, truth)
        for check in (check_ipc_gauge, check_flops_gauge, check_topdown_gauge):
            check(span.first, truth)


def test_a_cpu_that_came_and_went_between_two_looks_leaves_a_gap(hotplug):
    def gaps(metrics):
        return metrics.value("pmu_metric_unavailable_seconds_total", metric="ipc")

    before, after = hotplug.scrapes("gap")
    assert gaps(before) == gaps(after) < gaps(hotplug.scrape("visited"))


def test_no_total_falls(hotplug):
    check_no_counter_falls(hotplug.scrapes("gap", "away", "back", "blinked", "joined"))


def test_nothing_is_estimated_for_the_time_offline(hotplug):
    span = Span(hotplug.scrapes("gap")[-1], hotplug.scrapes("back")[-1])
    online = span.seconds - (hotplug["return"].start - hotplug["leave"].end)
    truth = HOTPLUG.truth["cpus"][2]
    flop_seconds = span.increase("pmu_flops_total", cpu=2) / truth["flops"]
    instruction_seconds = (span.increase("pmu_instructions_total", cpu=2)
                           / truth["events_per_second"]["INST_RETIRED.ANY"])
    assert 3 < flop_seconds <= online * 1.01
    assert 3 < instruction_seconds <= online * 1.01


@pytest.fixture(scope="module")
def isolation():
    return ISOLATION.run("""
        record isolated cat /sys/devices/system/cpu/isolated /sys/devices/system/cpu/nohz_full
        DAEMON_PREFIX="/usr/bin/strace -D -f -e trace=perf_event_open -o /run/opens"
        start_daemon
        scrape_often auto 2 2
        stop_daemon
        DAEMON_PREFIX=
        record opens cat /run/opens

        for config in all listed; do
            start_daemon --config.file $config.yaml
            scrape $config
            stop_daemon
        done
    """, {"all.yaml": "cpus: all\n", "listed.yaml": "cpus: 1-2\n"})


def test_by_default_no_event_is_opened_on_an_isolated_cpu(isolation):
    assert isolation.output("isolated").split() == ["1", "3"]
    opened = re.findall(r"perf_event_open\(\{.*\}, -1, (-?\d+), ", isolation.output("opens"))
    assert set(opened) == {"0", "2", "4"}
    metrics = isolation.scrapes("auto")[-1]
    assert {sample.labels["cpu"] for sample in metrics.samples if "cpu" in sample.labels} == {"0", "2", "4"}


def test_the_other_cpus_keep_their_numbers(isolation):
    for cpu in (0, 2, 4):
        check_flops_gauge(isolation.scrapes("auto")[-1], ISOLATION.truth["cpus"][cpu])


def test_isolated_cpus_count_when_asked_for(isolation):
    assert counted_cpus(isolation.scrape("all")) == {0, 1, 2, 3, 4}
    assert counted_cpus(isolation.scrape("listed")) == {1, 2}
