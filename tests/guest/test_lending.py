"""`pause` and `doctor` on a PMU: lending the counters, and finding who else holds them."""
import re

import pytest

from harness import Lab
from harness.doctor import Findings

LAB = Lab("spr", cpus=2, nmi_watchdog=True, kernel_arguments="isolcpus=1")
PAUSE_SECONDS = 3

# With cycles pinned by the NMI watchdog, seven of the eight general counters are left.
SCENARIO = f"""
    pinned() {{ for _ in $(seq "$1"); do printf -- '-e rc4:D '; done; }}
    profile() {{ "$@" perf stat -x, -C 0 -e rc4,rc4,rc4,rc4,rc4,rc4,rc4,rc4 sleep {PAUSE_SECONDS}; }}

    start_daemon
    scrape before
    record shared profile env
    record doctor-beside-daemon "$PMUSTATD" doctor
    scrape before-pause
    record lent profile "$PMUSTATD" pause --
    wait_until sh -c "wget -q -O - http://127.0.0.1:$PORT/metrics | grep -q 'metric=.flops.,reason=.ok'"
    sleep 1
    scrape after-pause
    sleep 5
    scrape later
    stop_daemon

    record doctor-3-pinned perf stat -o /dev/null -C 0 $(pinned 3) "$PMUSTATD" doctor
    record doctor-8-pinned perf stat -o /dev/null -C 0 $(pinned 8) "$PMUSTATD" doctor
    echo 0 >/proc/sys/kernel/nmi_watchdog
    echo 'cpus: all' >/run/all.yaml
    record doctor-all "$PMUSTATD" doctor --config.file /run/all.yaml

    rm -r /run/pmustatd
    touch /run/pmustatd
    start_daemon
    scrape no-socket
"""


@pytest.fixture(scope="module")
def seen():
    return LAB.run(SCENARIO)


def findings_of(seen, name):
    return Findings(seen[name].output, seen[name].status)


def running_percentages(perf_output):
    percentages = [float(share) for share in re.findall(r",rc4,\d+,([\d.]+)", perf_output)]
    assert len(percentages) == 8, perf_output
    return percentages


def test_profiler_has_every_counter_only_during_a_pause(seen):
    assert min(running_percentages(seen.output("shared"))) < 90
    assert running_percentages(seen.output("lent")) == [100] * 8


def test_nothing_is_estimated_for_the_pause(seen):
    before, after, later = seen.scrapes("before-pause", "after-pause", "later")
    assert not after.fallen_since(before)
    for name in ("pmu_instructions_total", "pmu_flops_total"):
        true_rate = before.rate(seen.scrape("before"), name)
        assert 0.5 < after.increase(before, name) / true_rate < after.time - before.time - PAUSE_SECONDS + 0.2
        assert later.rate(after, name) == pytest.approx(true_rate, rel=0.05)


def test_doctor_sees_the_watchdog_and_not_the_daemon(seen):
    findings = findings_of(seen, "doctor-beside-daemon")
    assert findings.problems == []
    assert findings["core PMU"].text == "cpu (sapphirerapids)"
    assert "nmi_watchdog=0" in findings["NMI watchdog"].fix
    assert findings["counters"].text.startswith("cpu: 7 of 8 ") and not findings["counters"].fix
    assert findings["isolated CPUs"].text.startswith("1: left alone")
    assert {f"{name} is measured" for name in ("ipc", "flops", "topdown")} <= {
        finding.text for finding in findings.of("daemon")}


def test_doctor_finds_pinned_counters(seen):
    some = findings_of(seen, "doctor-3-pinned")["counters"]
    assert some.text.startswith("cpu: 4 of 8 ") and "stop the program" in some.fix
    assert "counters" in findings_of(seen, "doctor-8-pinned").problems


def test_doctor_names_who_holds_counters(seen):
    [daemon] = findings_of(seen, "doctor-beside-daemon").of("counter users")
    assert re.fullmatch(r"pmustatd \(pid \d+\) has \d+ events on whole CPUs", daemon.text) and not daemon.fix
    [perf] = findings_of(seen, "doctor-3-pinned").of("counter users")
    assert re.fullmatch(r"perf \(pid \d+\) has 3 pinned events on whole CPUs", perf.text) and "stop it" in perf.fix
    assert findings_of(seen, "doctor-all")["counter users"].text.startswith("no process")


def test_doctor_sees_its_fixes_work(seen):
    findings = findings_of(seen, "doctor-all")
    assert findings["NMI watchdog"].text == "off"
    assert findings["counters"].verdict == "ok" and findings["counters"].text.startswith("cpu: 8 of 8 ")
    assert findings["isolated CPUs"].text.startswith("1: counted")


def test_daemon_runs_without_its_default_socket(seen):
    assert "warn: cannot make the control socket /run/pmustatd/control.sock" in seen.log
    assert seen.scrape("no-socket").reason("ipc") == "ok"


@pytest.mark.parametrize("machine, counters", [
    ("alderlake", ["cpu_atom: 6 of 6", "cpu_core: 8 of 8"]),
    ("zen4", ["cpu: 4 of 4"]),  # six general counters, and no fixed ones for the anchors
])
def test_doctor_counts_the_counters_of_each_core_type(machine, counters):
    findings = findings_of(Lab(machine, cpus=2).run('record doctor "$PMUSTATD" doctor'), "doctor")
    assert sorted(finding.text.split(" are ")[0] for finding in findings.of("counters")) == counters
    assert findings.problems == []
