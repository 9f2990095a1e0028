"""The process that faces the network: what it holds, and what its loss costs."""
import contextlib
import os
import re
import signal
import socket
import time
from pathlib import Path

import pytest

from harness import pmustatd, run, wait_for
from harness.privileges import NOBODY, as_user
from harness.usage import children, cpu_seconds, open_fds
from harness.web import HASH, TLS, context, login

RESTARTS = "pmustatd_http_process_restarts_total"
CONFIG = "presets: []\ngroups: [{name: mine, events: [page-faults, cpu-clock]}]\n"


def status(pid):
    return {name: value.split() for name, value in re.findall(r"(\w+):(.*)", Path(f"/proc/{pid}/status").read_text())}


def files(pid):
    return run("ls", "-l", f"/proc/{pid}/fd", status=None).stdout


def listening_socket(port):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    return next(f"socket:[{row[9]}]" for row in rows if row[1] == f"0100007F:{port:04X}" and row[3] == "0A")


def has_ended(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return status(pid)["State"][0] == "Z"
    return True


def in_container(*capabilities):
    return ["setpriv", "--bounding-set=-all" + "".join(f",+{name}" for name in capabilities)]


@pytest.mark.parametrize("prefix, uid", [
    ([], NOBODY), (as_user(4242, capabilities=["perfmon", "sys_admin", "bpf"]), 4242),
    (in_container("perfmon", "setuid", "setgid"), NOBODY), (in_container("perfmon"), 0),
], ids=["root", "ambient", "container", "container that cannot change user"])
def test_the_owner_of_the_port_has_no_privilege(start_daemon, public_binary, prefix, uid):
    daemon = start_daemon(None, "--control.socket", public_binary.parent / "control", prefix=prefix,
                          binary=public_binary)
    for _ in ("first", "replaced"):
        http, port = daemon.http_pid, listening_socket(daemon.port)
        fields = status(http)
        assert fields["Name"] == ["pmustatd-http"]
        assert {int(fields[f"Cap{kind}"][0], 16) for kind in ("Inh", "Prm", "Eff", "Amb")} == {0}
        assert (fields["NoNewPrivs"], fields["Seccomp"]) == (["1"], ["2"])
        assert set(fields["Uid"] + fields["Gid"]) == {str(uid)} and (uid == 0 or fields["Groups"] == [])
        assert port in files(http) and not re.search(r"perf_event|bpf|/log", files(http))
        assert "perf_event" in files(daemon.pid) and port not in files(daemon.pid)
        os.kill(http, signal.SIGSTOP)  # so that the daemon has to kill it
        wait_for(lambda: has_ended(http), "its end")
        assert "process_open_fds" in daemon.scrape()
    assert ("it stays user 0" in daemon.log) == (uid == 0)


@pytest.mark.parametrize("number, cause", [
    (signal.SIGKILL, "it died of signal 9"), (signal.SIGSEGV, "it died of signal 11"), (signal.SIGSTOP, "it hung"),
])
def test_its_loss_costs_no_count(start_daemon, number, cause):
    daemon = start_daemon(CONFIG)
    before, counters = daemon.scrape(), re.findall(r"\d+ -> \S+perf_event", files(daemon.pid))
    os.kill(daemon.http_pid, number)
    daemon.wait_for_log(f"replacing the HTTP process, since {cause}")
    # A new process may come so soon that it is given the snapshot of `before`.
    after = daemon.wait_for_metrics(lambda m: m.increase(before, "pmu_events_total", event="cpu-clock") != 0, "counts")
    assert after.value(RESTARTS) == 1 and not after.fallen_since(before)
    assert after.value("process_start_time_seconds") == before.value("process_start_time_seconds")
    assert counters == re.findall(r"\d+ -> \S+perf_event", files(daemon.pid))
    assert len(children(daemon.pid)) == 1


def test_one_that_spins_is_replaced(start_daemon, tmp_path):
    library = tmp_path / "spin.so"
    run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", library, input="""
        #include <signal.h>
        static void spin(int number) { for (;;); }
        __attribute__((constructor)) static void install(void) { signal(SIGUSR1, spin); }""")
    daemon = start_daemon(env=dict(os.environ, LD_PRELOAD=str(library)))
    os.kill(daemon.http_pid, signal.SIGUSR1)
    wait_for(lambda: "since it hung" in daemon.log, "the verdict")
    assert daemon.scrape().value(RESTARTS) == 1


def test_a_scrape_that_comes_while_it_hangs_is_answered_by_the_next(start_daemon):
    daemon = start_daemon()
    http = daemon.http_pid
    os.kill(http, signal.SIGSTOP)
    wait_for(lambda: has_ended(http) or status(http)["State"][0] == "T", "it to stop")
    assert daemon.scrape().value(RESTARTS) == 1


def test_a_new_one_has_the_running_web_config_and_not_the_files(serve, home):
    daemon = serve(TLS + f"basic_auth_users: {{me: '{HASH}'}}")
    assert daemon.get("/", tls=context(home)).status == 401
    (home / "web.yaml").write_text("")
    (home / "server.key").unlink()
    os.kill(daemon.http_pid, signal.SIGKILL)
    daemon.wait_for_log("replacing the HTTP process")
    assert [daemon.get("/", headers, tls=context(home)).status for headers in ({}, login("me:secret"))] == [401, 200]


def test_one_that_is_idle_or_stopped_with_the_daemon_is_not_taken_for_hung(start_daemon):
    daemon = start_daemon(start_new_session=True)
    time.sleep(3)
    os.killpg(daemon.pid, signal.SIGSTOP)
    time.sleep(2.5)
    os.killpg(daemon.pid, signal.SIGCONT)
    time.sleep(0.5)
    assert daemon.scrape().value(RESTARTS) == 0


def test_signals_to_both_act_as_on_one_daemon(start_daemon):
    daemon = start_daemon(start_new_session=True)
    http = daemon.http_pid
    os.killpg(daemon.pid, signal.SIGHUP)
    daemon.wait_for_log("reloaded the config")
    assert daemon.scrape().value(RESTARTS) == 0
    os.killpg(daemon.pid, signal.SIGINT)
    assert daemon.process.wait() == 0 and has_ended(http) and "replacing" not in daemon.log


def test_it_ends_with_the_counting_process_even_if_it_hangs(start_daemon):
    daemon = start_daemon()
    http = daemon.http_pid
    os.kill(http, signal.SIGSTOP)
    daemon.process.kill()
    daemon.process.wait()
    wait_for(lambda: has_ended(http), "its end")
    with pytest.raises(ConnectionError):
        socket.create_connection(("127.0.0.1", daemon.port))


def test_process_metrics_cover_both(start_daemon):
    daemon = start_daemon()
    for _ in range(300):
        daemon.get("/-/healthy")
    spent = cpu_seconds(daemon)
    pmustatd("reload", "--control.socket", daemon.control_socket)  # so that the next page is new
    with socket.create_connection(("127.0.0.1", daemon.port)):
        metrics = daemon.scrape()
        assert abs(metrics.value("process_open_fds") - open_fds(daemon)) <= 3
    assert spent <= metrics.value("process_cpu_seconds_total") <= cpu_seconds(daemon)
    alone, other = (int(status(pid)["VmRSS"][0]) * 1024 for pid in (daemon.pid, daemon.http_pid))
    assert alone < metrics.value("process_resident_memory_bytes") < alone + other


def test_a_page_that_is_larger_than_the_channels_buffer_arrives_whole(start_daemon):
    text = "x" * 4000
    daemon = start_daemon("presets: []\nmetrics:\n" + "".join(
        f"- {{name: m{i}, expr: page-faults, type: counter, help: {text}{i}}}\n" for i in range(100)))
    assert {f"{text}{i}" for i in range(100)} <= set(daemon.scrape().helps.values())
