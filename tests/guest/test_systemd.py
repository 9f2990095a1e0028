"""The service from the .deb, under a real systemd, at Debian's perf_event_paranoid of 3."""
import re

import pytest

from harness import ROOT, Qemu
from harness.doctor import Findings
from harness.package import build_deb

CAP_SYS_ADMIN, CAP_PERFMON, CAP_BPF = 1 << 21, 1 << 38, 1 << 39

SCENARIO = """
    config=/etc/pmustatd/pmustatd.yaml
    show() { systemctl show --value -p "$1" pmustatd.service; }
    is() { [ "$(show "$1")" = "$2" ]; }
    process_status() { cat "/proc/$(show MainPID)/status"; }
    http_pid() { main=$(show MainPID) && cut -d ' ' -f 1 "/proc/$main/task/$main/children"; }
    as() { who=$1 && shift && /usr/bin/setpriv --reuid "$who" --regid "$who" --clear-groups "$@"; }
    install_deb() { /usr/bin/dpkg --force-confold --install pmustatd.deb; }
    journal() { journalctl --sync && journalctl -o cat "$@"; }
    settled() { wait_until get /-/ready; }

    record paranoid cat /proc/sys/kernel/perf_event_paranoid
    record install install_deb
    record enabled systemctl is-enabled pmustatd.service pmustatd.socket
    settled
    scrape started
    record started-process process_status
    record http-process cat "/proc/$(http_pid)/status"
    record ordinary as 4343 wget -q -O - http://127.0.0.1:$PORT/metrics
    kill -KILL "$(http_pid)"
    settled
    scrape http-replaced
    record started-status show StatusText
    record score systemd-analyze security --threshold=20 pmustatd.service

    printf 'groups: [{name: mine, events: [minor-faults]}]\\n' >$config
    record good-reload systemctl reload pmustatd
    settled
    scrape reloaded
    cp $config good.yaml
    echo 'slise: 1s' >$config
    record bad-reload systemctl reload pmustatd
    scrape refused
    record refused-state show ActiveState
    record errors journal -u pmustatd -p err
    cp good.yaml $config

    record stranger as 4343 pmustatd pause -- true
    echo profilers:x:4242: >>/etc/group
    echo member:x:4242:4242::/:/bin/sh >>/etc/passwd
    echo 'ARGS="--control.group profilers"' >/etc/default/pmustatd
    mkdir /etc/systemd/system/pmustatd.service.d
    printf '[Service]\\nWatchdogSec=8\\nRestartSec=0\\n' >/etc/systemd/system/pmustatd.service.d/quick.conf
    record old-pid show MainPID
    record upgrade install_deb
    record new-pid show MainPID
    record kept-config cmp good.yaml $config
    record member as 4242 pmustatd pause -- wget -q -O - http://127.0.0.1:$PORT/metrics

    for _ in first requeued; do
        record prolog env SLURM_JOB_ID=7 SLURM_JOB_COMMENT=pmustatd_pause /bin/sh prolog
        scrape in-job
        record epilog env SLURM_JOB_ID=7 /bin/sh epilog
    done
    record failed-units systemctl list-units --no-legend --failed 'pmustatd*'

    sleep 10
    record restarts-when-healthy show NRestarts
    kill -STOP "$(show MainPID)"
    wait_until is NRestarts 1
    settled
    scrape revived
    record watchdog-log journal -u pmustatd
    systemctl stop pmustatd
    record stopped systemctl show -p Result -p ExecMainStatus -p ActiveState pmustatd
    record leftovers ls /run/pmustatd
    rm -r /etc/systemd/system/pmustatd.service.d # emulated on a busy host, loading BPF can take longer
    systemctl daemon-reload

    for action in SIGSYS:kill EPERM:EPERM; do
        printf '[Service]\\nType=oneshot\\nSystemCallFilter=%s\\nSystemCallErrorNumber=%s\\n%s\\n' \\
            @system-service "${action#*:}" 'ExecStart=/usr/bin/pmustatd doctor
    StandardOutput=truncate:/run/findings' >"/etc/systemd/system/doctor-${action%:*}.service"
        systemctl start "doctor-${action%:*}" || true
        record "doctor-${action%:*}" cat /run/findings
    done
    record doctor-perfmon as 4343 --inh-caps +perfmon --ambient-caps +perfmon pmustatd doctor

    echo 2 >/proc/sys/kernel/perf_event_paranoid
    systemctl enable --now pmustatd.socket
    record before-activation show ActiveState
    settled
    record activated-reload systemctl reload pmustatd
    settled
    scrape activated
    record activated-process process_status
    record doctor-namespace /usr/bin/unshare --map-root-user pmustatd doctor --config.file $config

    echo 'cgroups: {}' >$config
    systemctl reload pmustatd
    scrape_often cgroups 2 1

    record remove /usr/bin/dpkg --remove pmustatd
    record removed get /-/healthy
    record config-after-remove ls $config
    record purge /usr/bin/dpkg --purge pmustatd
    record after-purge find /etc /usr /var/lib/systemd -name 'pmustatd*'
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    package = build_deb(tmp_path_factory.mktemp("deb"))
    prolog, epilog = ((ROOT / "contrib/slurm" / name).read_text() for name in ("prolog", "epilog"))
    return Qemu("amd64", systemd=True).run(SCENARIO, {"pmustatd.deb": package, "prolog": prolog, "epilog": epilog})


def field(process_status, name):
    return re.search(rf"^{name}:\s+(\w+)", process_status, re.MULTILINE)[1]


def capabilities(process_status):
    return {int(field(process_status, f"Cap{kind}"), 16) for kind in ("Inh", "Prm", "Eff", "Amb")}


def counts(metrics, event="page-faults"):
    return metrics.label_values("pmu_events_total", "cpu", event=event) == {"0", "1"}


def test_installing_starts_it_as_a_dynamic_user(seen):
    assert seen.output("paranoid") == "3\n"
    seen.output("install")
    assert seen["enabled"].output.split() == ["enabled", "disabled"]
    assert counts(seen.scrape("started"))
    assert seen.scrape("started").reason("ipc") == "no_pmu"
    assert 61184 <= int(field(seen.output("started-process"), "Uid")) <= 65519
    assert re.match(r"Serving .* for 2 CPUs; absent: .*ipc \(no_pmu\)", seen.output("started-status"))
    assert seen["score"].status == 0, seen["score"].output


def test_sys_admin_is_kept_only_where_it_is_needed(seen):
    assert capabilities(seen.output("started-process")) == {CAP_PERFMON | CAP_BPF | CAP_SYS_ADMIN}
    assert capabilities(seen.output("activated-process")) == {CAP_PERFMON | CAP_BPF}


def test_the_http_process_has_no_privilege_and_is_replaced(seen):
    status = seen.output("http-process")
    assert capabilities(status) == {0} and field(status, "NoNewPrivs") == "1"
    assert int(field(status, "Seccomp_filters")) == int(field(seen.output("started-process"), "Seccomp_filters")) + 1
    replaced = seen.scrape("http-replaced")
    assert replaced.value("pmustatd_http_process_restarts_total") == 1
    assert not replaced.fallen_since(seen.scrape("started"))
    assert {"process_open_fds", "process_resident_memory_bytes"} <= set(replaced.types)


def test_an_ordinary_user_gets_the_public_snapshot(seen):
    assert re.search(r"^pmustatd_paused 0 \d{13}$", seen.output("ordinary"), re.MULTILINE)


def test_reloads(seen):
    seen.output("good-reload")
    assert counts(seen.scrape("reloaded"), "minor-faults")
    assert not seen.scrape("reloaded").fallen_since(seen.scrape("started"))


def test_bad_reload_fails_visibly_and_changes_nothing(seen):
    assert seen["bad-reload"].status != 0
    assert seen.output("refused-state") == "active\n"
    assert seen.scrape("refused").value("pmustatd_config_last_reload_successful") == 0
    assert counts(seen.scrape("refused"), "minor-faults")
    assert re.search(r"^reload failed.*/etc/pmustatd/pmustatd.yaml:1:1: .*slise", seen.output("errors"), re.M)
    assert "listening on" not in seen.output("errors")


def test_upgrade_restarts_it_and_keeps_the_config(seen):
    seen.output("upgrade")
    seen.output("kept-config")
    assert int(seen.output("new-pid")) not in (0, int(seen.output("old-pid")))


def test_group_may_pause_and_others_may_not(seen):
    assert seen["stranger"].status == 1 and "obeys only root" in seen["stranger"].output
    assert seen.scrape("member").value("pmustatd_paused") == 1


def test_watchdog_restarts_a_stopped_daemon_and_no_other(seen):
    assert seen.output("restarts-when-healthy") == "0\n"
    assert seen.output("watchdog-log").count("Watchdog timeout") == 1
    assert counts(seen.scrape("revived"))


def test_the_slurm_prolog_pauses_for_each_run_of_a_job(seen):
    assert [record.status for record in seen.all("prolog") + seen.all("epilog")] == [0] * 4
    assert [metrics.value("pmustatd_paused") for metrics in seen.scrapes("in-job")] == [1, 1]
    assert seen.output("failed-units") == ""


def test_the_unit_lets_it_load_bpf_without_cap_sys_admin(seen):
    assert seen.scrapes("cgroups")[-1].value("pmu_cgroup_cpu_seconds_total", cgroup="system.slice/scenario.service") > 0


def test_stops_cleanly(seen):
    state = set(seen.output("stopped").split())
    assert state == {"Result=success", "ExecMainStatus=0", "ActiveState=inactive"}
    assert seen["leftovers"].status != 0


def test_scrape_starts_it_through_the_socket(seen):
    assert seen.output("before-activation") == "inactive\n"
    seen.output("activated-reload")
    assert counts(seen.scrape("activated"), "minor-faults")


def test_remove_stops_it_and_purge_leaves_nothing(seen):
    seen.output("remove")
    assert seen["removed"].status != 0
    seen.output("config-after-remove")
    seen.output("purge")
    assert seen.output("after-purge") == ""


@pytest.mark.parametrize("action", ["SIGSYS", "EPERM"])
def test_doctor_finds_a_seccomp_filter(seen, action):
    findings = Findings(seen.output(f"doctor-{action}"), 1)
    assert findings.problems == ["seccomp", "core PMU"]
    assert "SystemCallFilter=perf_event_open" in findings["seccomp"].fix


@pytest.mark.parametrize("name, fix", [("perfmon", "grant CAP_SYS_ADMIN"), ("namespace", "user namespace")])
def test_doctor_finds_capabilities_that_do_not_count(seen, name, fix):
    findings = Findings(seen[f"doctor-{name}"].output, seen[f"doctor-{name}"].status)
    assert findings.problems == ["capabilities", "core PMU"]
    assert fix in findings["capabilities"].fix
