"""The systemd guest's test of the watchdog, 30 times over: 10 rounds in each of 3 boots. That guest once locked up."""
import pytest

from harness import Qemu
from harness.package import build_deb

BOOTS, ROUNDS = 3, 10

SCENARIO = f"""
    show() {{ systemctl show --value -p "$1" pmustatd.service; }}
    is() {{ [ "$(show "$1")" = "$2" ]; }}
    mkdir -p /etc/systemd/system/pmustatd.service.d
    printf '[Unit]\\nStartLimitIntervalSec=0\\n[Service]\\nWatchdogSec=8\\nRestartSec=0\\n' \\
        >/etc/systemd/system/pmustatd.service.d/quick.conf
    /usr/bin/dpkg --install pmustatd.deb
    wait_until get /-/ready
    for round in $(seq {ROUNDS}); do
        kill -STOP "$(show MainPID)"
        wait_until is NRestarts "$round"
        wait_until get /-/ready
        scrape revived
    done
    sleep 10
    record restarts show NRestarts
    record processes cat /sys/fs/cgroup/system.slice/pmustatd.service/cgroup.procs
    journalctl --sync
    record journal journalctl -o cat -u pmustatd
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_deb(tmp_path_factory.mktemp("deb"))


@pytest.mark.parametrize("boot", range(BOOTS))
def test_the_watchdog_revives_a_stopped_daemon_each_time(package, boot):
    seen = Qemu("amd64", systemd=True).run(SCENARIO, {"pmustatd.deb": package})
    revived = seen.scrapes("revived")
    assert len({metrics.value("process_start_time_seconds") for metrics in revived}) == ROUNDS
    assert all(metrics.label_values("pmu_events_total", "cpu", event="page-faults") == {"0", "1"}
               for metrics in revived)
    assert int(seen.output("restarts")) == seen.output("journal").count("Watchdog timeout") == ROUNDS
    assert len(seen.output("processes").split()) == 2
