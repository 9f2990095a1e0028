"""`pmustatd doctor` on this host, whatever it has. The guests cover each obstacle."""
import resource
from pathlib import Path

import pytest

from harness import BINARY, pmustatd, run
from harness.doctor import Findings
from harness.privileges import as_user

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
PMUS = Path("/sys/bus/event_source/devices")


def doctor(*command):
    result = run(*command, status=None)
    return Findings(result.stdout, result.returncode)


def test_reports_the_facts_of_this_host():
    findings = doctor(BINARY, "doctor")
    has_core_pmu = (PMUS / "cpu").exists() or any(PMUS.glob("*/cpus"))
    assert ("core PMU" in findings.problems) == (not has_core_pmu)
    assert f"is {PARANOID}," in findings["paranoid"].text
    assert f"is {resource.getrlimit(resource.RLIMIT_NOFILE)[1]}," in findings["fd limit"].text
    assert "software" in findings["other PMUs"].text
    assert {"capabilities", "seccomp", "NMI watchdog", "isolated CPUs"} <= {f.topic for f in findings.all}
    assert {"ipc", "flops", "topdown"} <= {finding.text.split()[0] for finding in findings.of("metric")}


def test_counts_the_fds_of_a_config(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("cpus: 0\npresets: []\n"
                      "metrics: [{name: mine, expr: page-faults + context-switches, type: counter}]")
    findings = doctor(BINARY, "doctor", "--config.file", config)
    assert findings["fd limit"].text.endswith("the counters take 2")
    assert "mine is measured" in [finding.text for finding in findings.of("metric")]


def test_low_fd_limit_is_a_problem():
    findings = doctor("prlimit", "--nofile=6", BINARY, "doctor")
    assert findings["fd limit"].verdict == "PROBLEM" and "LimitNOFILE" in findings["fd limit"].fix


@pytest.mark.skipif(PARANOID < 1, reason="anyone may count here")
def test_missing_capability_is_named(public_binary):
    findings = doctor(*as_user(), public_binary, "doctor")
    assert findings["capabilities"].verdict == "PROBLEM"
    assert ("CAP_SYS_ADMIN" if PARANOID > 2 else "CAP_PERFMON") in findings["capabilities"].fix


def test_bad_config_is_refused(tmp_path):
    (tmp_path / "config.yaml").write_text("slise: 1s\n")
    assert "config.yaml:1:1" in pmustatd("doctor", "--config.file", tmp_path / "config.yaml", status=1).stderr
