"""The daemon on this host with no config. Only software events are assumed."""
import mmap
import os
import signal

import pytest

from harness import promtool_check, wait_for

N_FAULTS = 100_000
PAGE_FAULTS = {"event": "page-faults"}


@pytest.fixture
def daemon(start_daemon):
    if os.path.exists("/etc/pmustatd/pmustatd.yaml"):
        pytest.skip("this host has a config")
    daemon = start_daemon()
    if daemon.scrape().reason("system") == "not_permitted" and os.geteuid() != 0:
        pytest.skip("counting on every CPU takes root here")
    return daemon


def cause_page_faults(cpu):
    """At least N_FAULTS, all on one CPU."""
    affinity = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {cpu})
    try:
        for _ in range(N_FAULTS // 1000):
            with mmap.mmap(-1, 1000 * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE) as memory:
                memory.madvise(mmap.MADV_NOHUGEPAGE)
                memory[::mmap.PAGESIZE] = bytes(1000)
    finally:
        os.sched_setaffinity(0, affinity)


def test_page_faults_are_counted_on_the_cpu_that_has_them(daemon):
    before = daemon.scrape()
    counted = {int(cpu) for cpu in before.label_values("pmu_events_total", "cpu", **PAGE_FAULTS)}
    cpu = max(counted & os.sched_getaffinity(0))
    cause_page_faults(cpu)

    # A scrape may be served from the sweep before, so the second new sweep is sure to be late enough.
    after = daemon.scrape()
    for _ in range(2):
        after = daemon.wait_for_metrics(
            lambda metrics: metrics.increase(after, "pmu_events_total", event="context-switches"), "a sweep")
    assert after.increase(before, "pmu_events_total", cpu=cpu, **PAGE_FAULTS) >= N_FAULTS
    assert after.fallen_since(before) == []


def test_each_default_metric_has_a_value_or_a_reason(daemon):
    metrics = daemon.scrape()
    assert metrics.reason("system") == "ok"
    for metric, family in [("ipc", "pmu_cycles_total"), ("flops", "pmu_flops_total"),
                           ("topdown", "pmu_slots_total")]:
        assert metrics.reason(metric) != "starting"
        assert (family in metrics) == (metrics.reason(metric) == "ok")


def test_promtool_is_silent(daemon):
    assert promtool_check(daemon.scrape().text) == ""


def test_prometheus_scrapes_it_and_has_a_rate(daemon, start_prometheus):
    prometheus = start_prometheus([f"127.0.0.1:{daemon.port}"])
    prometheus.wait_for_result("pmu_events_total")
    cause_page_faults(min(os.sched_getaffinity(0)))
    prometheus.wait_for_result('sum(rate(pmu_events_total{event="page-faults"}[1m])) > 0')
    assert prometheus.query("sum(resets(pmu_events_total[5m]))")[0][1] == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_cleanly(daemon, number):
    daemon.process.send_signal(number)
    wait_for(lambda: daemon.process.poll() is not None, "the daemon to end")
    assert daemon.process.returncode == 0
