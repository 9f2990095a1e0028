"""`pmustatd pause`."""
import contextlib
import os
import signal
import socket
import subprocess

import pytest

from harness import BINARY, pmustatd, run, wait_for
from harness.privileges import NOBODY, as_user
from harness.process import PATIENCE_SECONDS
from harness.usage import children

CONFIG = "presets: []\nmetrics: [{name: faults, expr: page-faults, type: counter}]\n"
PROFILERS, STRANGER = 4242, 4343


def n_counters(daemon):
    return run("ls", "-l", f"/proc/{daemon.pid}/fd", status=None).stdout.count("perf_event")


def pause(daemon, *command, **options):
    return pmustatd("pause", "--control.socket", daemon.control_socket, "--", *command, **options)


@contextlib.contextmanager
def holder(control_socket, *flags, script="echo started; exec cat"):
    """Yields the process of a pause whose command has started, and ends when its input is closed."""
    command = [BINARY, "pause", "--control.socket", control_socket, *flags, "--", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "started\n"
        yield process


def wait_until_counting(daemon):
    metrics = daemon.wait_for_metrics(lambda m: m.reason("faults") == "ok", "counting to resume")
    assert metrics.value("pmustatd_paused") == 0 and n_counters(daemon) > 0
    return metrics


def test_command_starts_with_every_counter_closed(start_daemon):
    daemon = start_daemon(CONFIG)
    assert n_counters(daemon) > 0
    listing = pause(daemon, "ls", "-l", f"/proc/{daemon.pid}/fd").stdout
    assert "eventpoll" in listing and "perf_event" not in listing


def test_pause_shows_and_totals_carry_on(start_daemon):
    daemon = start_daemon(CONFIG)
    before = daemon.scrape()
    with holder(daemon.control_socket):
        paused = daemon.scrape()
        assert (paused.value("pmustatd_paused"), paused.reason("faults")) == (1, "paused")
        assert daemon.get("/-/healthy").status == 200
    assert not wait_until_counting(daemon).fallen_since(before)


@pytest.mark.parametrize("command, status", [
    (["true"], 0),
    (["sh", "-c", "exit 42"], 42),
    (["sh", "-c", "kill -KILL $$"], 137),
    (["/"], 126),
    (["no-such-command"], 127),
])
def test_status_is_the_commands(start_daemon, command, status):
    daemon = start_daemon(CONFIG)
    pause(daemon, *command, status=status)
    wait_until_counting(daemon)


def test_command_gets_its_own_flags_input_and_nothing_of_ours(start_daemon):
    daemon = start_daemon(CONFIG)
    numbered = pmustatd("pause", "--control.socket", daemon.control_socket, "cat", "-n", input="a\n")
    assert numbered.stdout.split() == ["1", "a"]
    for command in (["ls", "/proc/self/fd"], ["grep", "^Sig[BI]", "/proc/self/status"]):
        assert pause(daemon, *command).stdout == run(*command).stdout


def test_last_holder_ends_it_even_by_sigkill(start_daemon):
    daemon = start_daemon(CONFIG)
    with holder(daemon.control_socket) as last:
        pause(daemon, "true")
        daemon.wait_for_log("has ended its pause")
        assert daemon.scrape().value("pmustatd_paused") == 1 and n_counters(daemon) == 0
        os.kill(children(last.pid)[0], signal.SIGKILL)
        wait_until_counting(daemon)


@pytest.mark.parametrize("daemon_is_late", [False, True])
def test_pause_lasts_as_long_as_the_command_when_the_wrapper_is_killed(start_daemon, tmp_path, daemon_is_late):
    def start():
        return start_daemon(CONFIG, "--control.socket", tmp_path / "control")

    daemon = None if daemon_is_late else start()
    with holder(tmp_path / "control", "--if-running") as wrapper:
        daemon = daemon or start()
        wait_for(lambda: "pidfd" in run("ls", "-l", f"/proc/{daemon.pid}/fd", status=None).stdout, "the pause")
        wrapper.kill()
        wrapper.wait()
        pmustatd("reload", "--control.socket", tmp_path / "control")  # by when the daemon has seen it go
        assert daemon.scrape().value("pmustatd_paused") == 1 and n_counters(daemon) == 0
    wait_until_counting(daemon)


def test_what_the_command_leaves_behind_holds_no_pause(start_daemon):
    daemon = start_daemon(CONFIG)
    with holder(daemon.control_socket, script="exec 3<&0; cat <&3 & echo started"):
        wait_until_counting(daemon)


@pytest.mark.parametrize("remove", [
    lambda path: path.unlink(), lambda path: path.rename(path.with_name("moved")),
    lambda path: path.parent.rename(path.parent.with_name("moved")),
], ids=["unlinked", "renamed", "directory gone"])
def test_a_removed_socket_is_put_back(start_daemon, tmp_path, remove):
    control = tmp_path / "run/control"
    control.parent.mkdir()
    daemon = start_daemon(CONFIG, "--control.socket", control)
    remove(control)
    daemon.wait_for_log("was removed, and is back")
    listing = pmustatd("pause", "--control.socket", control, "--if-running", "ls", "-l", f"/proc/{daemon.pid}/fd")
    assert "eventpoll" in listing.stdout and "perf_event" not in listing.stdout


def test_signal_reaches_the_command_which_stays_covered(start_daemon):
    daemon = start_daemon(CONFIG)
    script = "trap 'echo caught; read -r _; exit 7' TERM; echo started; while :; do sleep 0.05; done"
    with holder(daemon.control_socket, script=script) as process:
        process.send_signal(signal.SIGTERM)
        assert process.stdout.readline() == "caught\n"
        assert daemon.scrape().value("pmustatd_paused") == 1
    assert process.returncode == 7


def test_reload_during_a_pause_opens_nothing(start_daemon):
    daemon = start_daemon("presets: []")
    with holder(daemon.control_socket):
        daemon.config_file.write_text(CONFIG)
        pmustatd("reload", "--control.socket", daemon.control_socket)
        assert daemon.scrape().reason("faults") == "paused" and n_counters(daemon) == 0
    wait_until_counting(daemon)


def test_pause_outlasts_a_crash_of_the_daemon(start_daemon):
    first = start_daemon(CONFIG)
    with holder(first.control_socket):
        first.process.kill()
        first.process.wait()
        second = start_daemon(CONFIG, "--control.socket", first.control_socket)
        wait_for(lambda: n_counters(second) == 0, "the new daemon to pause")
    wait_until_counting(second)


def test_without_a_daemon_the_command_runs_only_if_asked(start_daemon, tmp_path):
    control, witness = tmp_path / "control", tmp_path / "ran"
    assert "--if-running" in pmustatd("pause", "--control.socket", control, "touch", witness, status=1).stderr
    assert not witness.exists()
    with holder(control, "--if-running"):
        late = start_daemon(CONFIG, "--control.socket", control)
        wait_for(lambda: n_counters(late) == 0, "the late daemon to pause")


@pytest.mark.parametrize("request_", [b"", b"paus", b"pause\n", b"\xff" * 5000])
def test_garbage_pauses_nothing(start_daemon, request_):
    daemon = start_daemon(CONFIG)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
        client.settimeout(PATIENCE_SECONDS)
        client.connect(str(daemon.control_socket))
        assert client.recv(1024) == b"ok"
        client.send(request_)
        assert b"does not know this request" in client.recv(1024)
        assert daemon.scrape().value("pmustatd_paused") == 0


@pytest.mark.parametrize("group", [PROFILERS, None])
def test_who_may_pause_and_reload(start_daemon, public_binary, group):
    control = public_binary.parent / "control"
    start_daemon(None, "--control.socket", control, *(["--control.group", group] if group else []),
                 prefix=as_user(NOBODY), binary=public_binary, umask=0o077)

    def rights(prefix):
        allowed = set()
        for command, *rest in (["pause", "--if-running", "echo", "ran"], ["reload"]):
            result = run(*prefix, public_binary, command, "--control.socket", control, *rest, status=None)
            if result.returncode == 0:
                allowed.add(command)
            else:
                assert (result.returncode, result.stdout) == (1, "") and "permission denied" in result.stderr
        return allowed

    members = {"pause"} if group else set()
    assert rights([]) == rights(as_user(NOBODY)) == {"pause", "reload"}
    assert rights(as_user(STRANGER, gid=PROFILERS)) == members
    assert rights(as_user(STRANGER, groups=[*range(1, 200), PROFILERS])) == members
    assert rights(as_user(STRANGER, gid=NOBODY, groups=[0, PROFILERS + 1])) == set()
