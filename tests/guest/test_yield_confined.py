"""Yielding with no more than a unit or a container gives."""
import pytest

from harness import Lab

from .test_yield import EIGHT, PRELUDE, percent_counted


@pytest.fixture(scope="module")
def seen():
    return Lab(cpus=2).run(PRELUDE + f"""
    echo 2 >/proc/sys/kernel/perf_event_paranoid
    start_daemon
    profile group '{{{EIGHT}}}' 2
    finish_profile group
    stop_daemon
    record host $PMUSTATD doctor
    record container /usr/bin/unshare --pid --fork --mount-proc $PMUSTATD doctor
    """)


def test_it_needs_no_sys_admin(seen):
    assert "dropped CAP_SYS_ADMIN" in seen.log
    assert percent_counted(seen, "group") >= 90


def test_doctor_says_whom_a_container_cannot_see(seen):
    assert ["pid namespace" in seen[name].output for name in ("host", "container")] == [False, True]
