"""The daemon's start and end, and what it tells systemd."""
import contextlib
import os
import re
import signal
import socket
import subprocess
import tty

import pytest

from harness import BINARY, fetch, free_port, pmustatd, run, wait_for
from harness.daemon import scrape
from harness.process import PATIENCE_SECONDS, stop


def refused_start(tmp_path, *arguments, control=None):
    return pmustatd("--control.socket", control or tmp_path / "control", *arguments, status=1).stderr


@pytest.fixture
def manager(tmp_path):
    """Stands in for systemd's end of NOTIFY_SOCKET."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(tmp_path / "notify"))
        listener.settimeout(PATIENCE_SECONDS)
        yield listener


def supervised(manager, **variables):
    return dict(os.environ, NOTIFY_SOCKET=manager.getsockname(), **variables)


def messages_until(manager, prefix):
    messages = [manager.recv(4096).decode()]
    while not messages[-1].startswith(prefix):
        messages.append(manager.recv(4096).decode())
    return messages


def test_help_is_asked_for_in_any_way():
    text = pmustatd("--help").stdout
    assert "--web.listen-address" in text and re.search(r"^  doctor ", text, re.MULTILINE)
    assert pmustatd("-h").stdout == pmustatd("help").stdout == text
    assert pmustatd("help", "pause").stdout == pmustatd("pause", "--help").stdout != text


@pytest.mark.parametrize("arguments, complaint", [
    (["docter"], "did you mean 'doctor'"),
    (["my.yaml"], "--config.file my.yaml"),
    (["--no-such-flag"], "unknown option --no-such-flag"),
    (["--config.file"], "needs a value"),
    (["--log.level", "loud"], "debug, info, warn or error"),
    (["pause"], "an argument is missing"),
    (["reload", "now"], "unexpected argument 'now'"),
])
def test_wrong_usage_is_status_2(arguments, complaint):
    assert complaint in pmustatd(*arguments, status=2).stderr


def test_lost_output_is_a_failure():
    assert "No space left" in run("sh", "-c", '"$0" --help >/dev/full', BINARY, status=1).stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_signal_ends_it_cleanly(start_daemon, number):
    daemon = start_daemon()
    with socket.create_connection(("127.0.0.1", daemon.port)):  # an idle client must not hold it up
        daemon.process.send_signal(number)
        assert daemon.process.wait(PATIENCE_SECONDS) == 0
    assert not daemon.control_socket.exists()


def test_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"127.0.0.1:{other.getsockname()[1]}"
        complaint = refused_start(tmp_path, "--web.listen-address", address)
    assert f"cannot listen on {address}" in complaint
    assert not (tmp_path / "control").exists()


def test_listens_on_every_address_of_the_config(start_daemon):
    daemon = start_daemon('listen: ["127.0.0.1:0", "127.0.0.2:0"]', listen=None)
    daemon.wait_for_log(r"listening on http://127\.0\.0\.2:")


def test_flag_replaces_the_configs_addresses(start_daemon):
    daemon = start_daemon('listen: ["127.0.0.2:0"]')
    assert re.findall(r"listening on http://([\d.]+)", daemon.log) == ["127.0.0.1"]


def test_empty_web_config_flag_means_none(start_daemon):
    assert start_daemon(None, "--web.config.file=").get("/metrics").status == 200


def test_unknown_group_is_refused(tmp_path):
    assert "'no-such-group'" in refused_start(tmp_path, "--control.group", "no-such-group")


def test_socket_of_a_live_daemon_is_left_alone(start_daemon, tmp_path):
    daemon = start_daemon()
    complaint = refused_start(tmp_path, "--web.listen-address", "127.0.0.1:0", control=daemon.control_socket)
    assert "another process is using it" in complaint
    pmustatd("reload", "--control.socket", daemon.control_socket)


def test_other_file_at_the_sockets_path_is_left_alone(tmp_path):
    (tmp_path / "control").write_text("precious")
    assert "another kind of file" in refused_start(tmp_path, "--web.listen-address", "127.0.0.1:0")
    assert (tmp_path / "control").read_text() == "precious"


def test_overlong_socket_path_is_refused(tmp_path):
    assert "107 bytes" in refused_start(tmp_path, "--web.listen-address", "127.0.0.1:0",
                                        control=tmp_path / ("x" * 108))


def test_notifies_through_a_whole_life(start_daemon, manager):
    daemon = start_daemon("presets: []\nmetrics: [{name: faults, expr: page-faults, type: counter}]\ncpus: 0",
                          env=supervised(manager))
    assert messages_until(manager, "READY=1")[0].startswith("STATUS=")

    daemon.reload("slice: soon")
    assert re.fullmatch(r"RELOADING=1\nMONOTONIC_USEC=\d+", messages_until(manager, "RELOADING=1")[-1])
    status = messages_until(manager, "READY=1")[-2]
    assert re.match(r"STATUS=The last reload failed\. Serving faults for 1 CPU\b", status)

    pmustatd("pause", "--control.socket", daemon.control_socket, "true")
    assert messages_until(manager, "STATUS=")[-1].endswith("Paused")
    assert daemon.stop() == 0
    assert not [message for message in messages_until(manager, "STOPPING=1") if "WATCHDOG" in message]


def test_watchdog_is_fed_even_during_a_pause(start_daemon, manager):
    daemon = start_daemon(env=supervised(manager, WATCHDOG_USEC="2000000"))
    messages_until(manager, "WATCHDOG=1")
    with subprocess.Popen([BINARY, "pause", "--control.socket", daemon.control_socket, "cat"],
                          stdin=subprocess.PIPE):
        messages_until(manager, "STATUS=Paused")
        assert [manager.recv(4096) for _ in range(2)] == [b"WATCHDOG=1"] * 2


def test_serves_on_each_socket_from_systemd(tmp_path):
    ports = [free_port(), free_port()]
    command = ["systemd-socket-activate", *(f"--listen=127.0.0.1:{port}" for port in ports), BINARY,
               "--control.socket", tmp_path / "control"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert all("Listening on" in process.stderr.readline() for _ in ports)
            assert [fetch(port, "/metrics").status for port in ports] == [200, 200]
        finally:
            assert stop(process) == 0
        assert re.findall(r"listening on \S+:(\d+)", process.stderr.read()) == [str(port) for port in ports]


def make_terminal():
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    return ours, theirs


@pytest.mark.parametrize("make", [os.pipe, lambda: [end.detach() for end in socket.socketpair()], make_terminal],
                         ids=["pipe", "socket", "terminal"])
def test_a_log_that_nobody_reads_stops_nothing(tmp_path, make):
    def cause_lines():
        for _ in range(20):
            pmustatd("reload", "--control.socket", tmp_path / "control", status=1)
        return scrape(port).value("pmustatd_log_lines_dropped_total")

    def read_log():
        with contextlib.suppress(BlockingIOError):
            while True:
                log.extend(os.read(reader, 65536))
        pmustatd("pause", "--control.socket", tmp_path / "control", "true")
        return re.search(rb"\nwarn: dropped (\d+) lines", log)

    (reader, writer), port, config, log = make(), free_port(), tmp_path / "config", bytearray()
    os.set_blocking(reader, False)
    config.write_text("{}")
    process = subprocess.Popen([BINARY, "--control.socket", tmp_path / "control", "--config.file", config,
                                "--web.listen-address", f"127.0.0.1:{port}"], stderr=writer)
    try:
        wait_for((tmp_path / "control").exists, "the daemon")
        config.write_text("catalogs: [" + "long/" * 150 + "]")
        n_dropped = wait_for(cause_lines, "stderr to fill up")
        assert os.get_blocking(writer), "others who share it must not be affected"
        assert int(wait_for(read_log, "the note of what was lost")[1]) >= n_dropped
        wait_for(lambda: cause_lines() > n_dropped + 20, "stderr to fill up again")
    finally:
        status = stop(process)
        os.close(reader)
        os.close(writer)
    assert status == 0


def test_wake_up_costs_one_call_beside_the_counters(start_daemon, tmp_path):
    def has_five_bare_wake_ups():
        # Reading sysfs for hotplug is the monitor's cost, and the clock is no system call on most hosts.
        calls = [line.split("(")[0] for line in trace.read_text().splitlines()
                 if not re.search(r"perf_event|/sys/|^clock_gettime|^restart_syscall", line)]
        return re.search(r"(\bepoll_p?wait2? ){5}", " ".join(calls) + " ")

    daemon = start_daemon()
    trace = tmp_path / "trace"
    trace.touch()
    with subprocess.Popen(["strace", "-qy", "-o", trace, "-p", str(daemon.pid)]) as tracer:
        try:
            # Not the first five, since the renewal of the public snapshot may fall among any.
            wait_for(has_five_bare_wake_ups, "five wake-ups in a row that make no other call")
        finally:
            stop(tracer)
    # On a busy host the next tick may be due at once. Polling is a wait of no time after which nothing is done.
    assert not re.search(r"^epoll_\w+\(.*, 0\) += 0\nepoll_", trace.read_text(), re.MULTILINE), "it polls"
