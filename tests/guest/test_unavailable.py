"""With no PMU, no permission or a missing event, the daemon stays up, serves the rest and says why."""
import pytest

from harness import BINARY, Lab, Qemu
from harness.truth import check_flops_gauge, check_ipc_gauge

LAB = Lab("spr", cpus=2)
HARDWARE_METRICS = ["ipc", "flops", "topdown"]

CONFIG_WITH_A_FOREIGN_EVENT = """
groups:
  - name: mixed
    events: [branches, ex_ret_brn]
metrics:
  - {name: needs_amd, expr: ex_ret_brn / instructions, help: Only AMD has the event.}
  - {name: branch_share, expr: branches / instructions, help: Any CPU has these.}
"""


def check_only_reasons_are_served(metrics, reason):
    assert {metric: metrics.reason(metric) for metric in HARDWARE_METRICS} == dict.fromkeys(
        HARDWARE_METRICS, reason)
    assert metrics.lines("pmu_(instructions|cycles|flops|slots|topdown)") == ""


@pytest.fixture(scope="module")
def seen():
    return LAB.run("""
        PMUSTATD=./pmustatd
        as_nobody() { # NAME PARANOID [CAPABILITY]
            echo $2 >/proc/sys/kernel/perf_event_paranoid
            DAEMON_PREFIX="/usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups
                ${3:+--inh-caps +$3 --ambient-caps +$3}" start_daemon --control.socket /dev/shm/$1
            scrape $1
            stop_daemon
        }
        start_daemon --config.file foreign.yaml
        scrape_often foreign 1 2
        stop_daemon
        record foreign_log cat /run/daemon.log

        as_nobody plain-at-2 2
        as_nobody perfmon-at-3 3 perfmon
        as_nobody perfmon-at-2 2 perfmon
        as_nobody plain-at-0 0
    """, {"pmustatd": BINARY, "foreign.yaml": CONFIG_WITH_A_FOREIGN_EVENT})


@pytest.mark.parametrize("name", ["plain-at-2", "perfmon-at-3"])
def test_no_permission(seen, name):
    check_only_reasons_are_served(seen.scrape(name), "not_permitted")
    assert seen.scrape(name).reason("system") == "not_permitted"
    assert "pmu_events_total" not in seen.scrape(name)


@pytest.mark.parametrize("name", ["perfmon-at-2", "plain-at-0"])
def test_just_enough_permission(seen, name):
    for truth in LAB.truth["cpus"]:
        check_ipc_gauge(seen.scrape(name), truth)
    assert {seen.scrape(name).reason(metric) for metric in HARDWARE_METRICS} == {"ok"}


def test_a_missing_event_removes_only_what_needs_it(seen):
    metrics = seen.scrape("foreign")
    assert metrics.reason("needs_amd") == "unsupported_event"
    assert "pmu_needs_amd" not in metrics
    assert not metrics.select("pmu_events_total", event="ex_ret_brn")
    for truth in LAB.truth["cpus"]:
        rates = truth["events_per_second"]
        assert metrics.value("pmu_branch_share", cpu=truth["cpu"]) == pytest.approx(
            rates["BR_INST_RETIRED.ALL_BRANCHES"] / rates["INST_RETIRED.ANY"], rel=0.02)
        check_flops_gauge(metrics, truth)


def test_one_log_line_names_the_missing_event(seen):
    assert len([line for line in seen.output("foreign_log").splitlines() if "ex_ret_brn" in line]) == 1


def test_no_pmu():
    first, last = Qemu("arm64", cpu="neoverse-n1,pmu=off").run("""
        start_daemon
        scrape_often metrics 2 1
    """).scrapes("metrics")
    check_only_reasons_are_served(last, "no_pmu")
    assert last.reason("system") == "ok"
    assert last.increase(first, "pmu_events_total", event="context-switches") > 0
