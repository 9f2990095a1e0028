"""Who gets fresh counts, and who the public snapshot."""
import contextlib
import http.client
import os
import re
import socket
import struct
import subprocess
import time

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse_openmetrics

from harness import BINARY, Metrics, promtool_check, run, wait_for
from harness.privileges import acting_as, as_user
from harness.process import stop
from harness.web import CLIENTS, HASH, TLS, context, login

CONFIG = "presets: []\ngroups: [{name: mine, events: [cpu-clock]}]\ncpus: 0\n"
USER, OTHER_USER, SYSTEM_ACCOUNT = 4343, 4344, 99
REQUEST = b"GET /metrics HTTP/1.0\r\n\r\n"


def timestamp(text):
    """In seconds, or None for fresh counts. All the samples of a page have the same."""
    stamps = {match[1] for match in re.finditer(r"^\w+(?:\{.*\})? \S+( \d+)?$", text, re.MULTILINE)}
    assert len(stamps) == 1, text
    return (stamp := stamps.pop()) and int(stamp) / 1000


def as_metrics(text):
    return Metrics(re.sub(r"^(\w.*) \d+$", r"\1", text, flags=re.MULTILINE), timestamp(text))


def get_as(uid, daemon, path="/metrics", headers=None, **options):
    with acting_as(uid):
        response = daemon.get(path, headers, **options)
    assert response.status == 200
    return response.body.decode()


def ask_control(uid, path):
    """The text of /metrics over the control socket, and whether the daemon calls it fresh."""
    with acting_as(uid), socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
        client.connect(str(path))
        assert client.recv(1024) == b"ok"
        client.send(b"metrics")
        if (answer := client.recv(1024)) != b"ok":
            raise PermissionError(answer)
        length, fresh = struct.unpack_from("N?", client.recv(1024))
        text = b"".join(iter(lambda: client.recv(65536), b""))
    assert len(text) == length
    return text.decode(), fresh


def is_fresh_for(uid, daemon, **options):
    return timestamp(get_as(uid, daemon, **options)) is None


@pytest.fixture(scope="module", autouse=True)
def load_codecs():
    "127.0.0.1".encode("idna")  # while we may still read Python's files


def test_an_ordinary_user_gets_the_same_series_at_the_right_rate(start_daemon):
    daemon = start_daemon(CONFIG)
    first = get_as(USER, daemon)
    assert promtool_check(first) == ""
    assert abs(timestamp(first) - time.time()) < 60
    second = wait_for(lambda: (text := get_as(USER, daemon)) != first and text, "the next snapshot")
    earlier, later = as_metrics(first), as_metrics(second)
    assert later.time - earlier.time > 9.8
    assert later.rate(earlier, "pmu_events_total") == pytest.approx(1e9, rel=0.05)  # cpu-clock is in ns
    assert set(later.series) == set(daemon.scrape().series)

    families = parse_openmetrics(get_as(USER, daemon, headers={"Accept": "application/openmetrics-text"}))
    (stamp,) = {float(sample.timestamp) for family in families for sample in family.samples}
    assert later.time - 0.002 <= stamp < later.time + 60


def test_an_ordinary_user_causes_no_read_and_sees_nobody_elses(start_daemon, public_binary, tmp_path):
    def reads_per_second(act):
        n_before, start = trace.read_text().count("perf_event"), time.monotonic()
        while time.monotonic() < start + 2.5:
            act()
        return (trace.read_text().count("perf_event") - n_before) / (time.monotonic() - start)

    def pester():
        for path in ("/metrics", "/", "/-/ready", "/-/healthy"):
            get_as(USER, daemon, path)
        ask_control(USER, control)

    def watch_roots_scrapes():
        daemon.scrape()
        seen.update([get_as(USER, daemon), ask_control(USER, control)[0]])

    control, trace, seen = public_binary.parent / "control", tmp_path / "trace", set()
    daemon = start_daemon(CONFIG, "--control.socket", control)
    trace.touch()
    with subprocess.Popen(["strace", "-qy", "-e", "read", "-o", trace, "-p", str(daemon.pid)]) as tracer:
        try:
            wait_for(lambda: daemon.scrape() and "perf_event" in trace.read_text(), "the trace")
            # The daemon's own clock reads once a second, and scrapes would make that ten times.
            assert reads_per_second(pester) < 2.5
            start = time.monotonic()
            reads_per_second(watch_roots_scrapes)
            assert len(seen) <= 2 + (time.monotonic() - start) // 10
        finally:
            stop(tracer)


def test_who_is_trusted(start_daemon, public_binary):
    control = public_binary.parent / "control"
    daemon = start_daemon(None, "--control.socket", control, binary=public_binary,
                          prefix=as_user(OTHER_USER, capabilities=["perfmon"]))
    for uid, trusted in [(0, True), (SYSTEM_ACCOUNT, True), (OTHER_USER, True), (1000, False), (USER, False),
                         (65534, False)]:
        text, said_to_be_fresh = ask_control(uid, control)
        assert is_fresh_for(uid, daemon) == said_to_be_fresh == (timestamp(text) is None) == trusted, uid


@pytest.mark.parametrize("prefix", [(), as_user(SYSTEM_ACCOUNT, capabilities=["perfmon"])], ids=["sudo", "sudo -u"])
def test_whoever_used_sudo_is_trusted(start_daemon, public_binary, prefix):
    daemon = start_daemon(None, "--control.socket", public_binary.parent / "control", binary=public_binary,
                          prefix=prefix, env=dict(os.environ, SUDO_UID=str(USER)))
    assert is_fresh_for(USER, daemon) and not is_fresh_for(OTHER_USER, daemon)


def test_the_control_group_and_the_sites_first_uid_follow_a_reload(start_daemon, public_binary):
    etc = public_binary.parent
    (etc / "passwd").write_text(f"listed:x:{USER}:1::/:\nprimary:x:{OTHER_USER}:4242::/:\n")
    (etc / "group").write_text("profilers:x:4242:listed\n")
    (etc / "login.defs").write_text("# UID_MIN 1\nUID_MIN\t  500\nSYS_UID_MIN 100\n")
    script = f'for f in passwd group login.defs; do mount --bind {etc}/$f /etc/$f; done; exec "$@"'
    daemon = start_daemon(None, "--control.group", "profilers", prefix=["unshare", "-m", "sh", "-ec", script, "sh"])
    users = (USER, OTHER_USER, 4345, 499, 500)
    assert [is_fresh_for(uid, daemon) for uid in users] == [True, True, False, True, False]
    (etc / "group").write_text("profilers:x:4242:\n")
    run(BINARY, "reload", "--control.socket", daemon.control_socket)
    assert [is_fresh_for(uid, daemon) for uid in users] == [False, True, False, True, False]


def test_those_whom_the_web_config_authenticates_are_trusted(serve, home):
    assert is_fresh_for(USER, serve(f"basic_auth_users: {{me: '{HASH}'}}"), headers=login("me:secret"))
    daemon = serve(TLS + CLIENTS.format("VerifyClientCertIfGiven"))
    assert is_fresh_for(USER, daemon, tls=context(home, client="client"))
    assert not is_fresh_for(USER, daemon, tls=context(home))
    unverified = serve(TLS + "  client_auth_type: RequireAnyClientCert\n")
    assert not is_fresh_for(USER, unverified, tls=context(home, client="client"))


@pytest.mark.parametrize("web", [f"basic_auth_users: {{me: '{HASH}'}}",
                                 TLS + CLIENTS.format("RequireAndVerifyClientCert")], ids=["password", "certificate"])
def test_the_control_socket_is_no_way_round_a_login(start_daemon, public_binary, home, web):
    control = public_binary.parent / "control"
    (home / "web.yaml").write_text(web)
    start_daemon(None, "--control.socket", control, "--control.group", OTHER_USER, "--web.config.file",
                 home / "web.yaml", ready=False)
    assert ask_control(0, control)[1] and ask_control(OTHER_USER, control)[1]
    for uid in (USER, SYSTEM_ACCOUNT):
        with pytest.raises(PermissionError, match="demands a login"):
            ask_control(uid, control)


def read_reply(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return response.read().decode()


@pytest.mark.parametrize("uid", [0, USER])
@pytest.mark.parametrize("family, host", [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::ffff:127.0.0.1")])
def test_a_half_closed_socket_is_still_its_owners(start_daemon, family, host, uid):
    daemon = start_daemon()
    with acting_as(uid), socket.socket(family) as client:
        client.connect((host, daemon.port))
        client.sendall(REQUEST)
        client.shutdown(socket.SHUT_WR)
        assert (timestamp(read_reply(client)) is None) == (uid == 0)


def test_a_socket_that_the_lookup_misses_is_not_taken_for_another_host(start_daemon):
    daemon = start_daemon()
    with acting_as(USER), socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        client.connect(("127.0.0.1", daemon.port))
        client.sendall(REQUEST)
        assert timestamp(read_reply(client))


def test_a_unix_socket_from_systemd_follows_the_rule(public_binary):
    def ask(uid):
        with acting_as(uid), socket.socket(socket.AF_UNIX) as client:
            client.connect(str(path))
            client.sendall(REQUEST)
            return timestamp(read_reply(client))

    path = public_binary.parent / "http"
    with subprocess.Popen(["systemd-socket-activate", "--listen", path, BINARY, "--control.socket",
                           path.with_name("control")], stderr=subprocess.PIPE) as process:
        try:
            assert b"Listening on" in process.stderr.readline()
            path.chmod(0o666)
            assert ask(USER) and not ask(0)
        finally:
            stop(process)


def test_another_host_is_trusted_but_not_a_user_at_this_hosts_own_address(public_binary):
    """Two network namespaces of the test's own, joined only to each other, are the hosts."""
    output = run("unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-ec", f"""
        mount -t tmpfs none /run
        ip netns add far
        ip link add near type veth peer name far netns far
        ip link set lo up && ip link set near up && ip -n far link set far up
        ip address add 192.0.2.1/24 dev near && ip -n far address add 192.0.2.2/24 dev far
        ip address add 2001:db8::1/64 dev near nodad && ip -n far address add 2001:db8::2/64 dev far nodad
        {public_binary} --web.listen-address :10380 --control.socket /run/control &
        user="{' '.join(as_user(USER))}"
        for host in 192.0.2.1 '[2001:db8::1]'; do
            for who in "" "$user" "ip netns exec far $user"; do
                $who curl -qgsS --noproxy '*' --retry 9 --retry-connrefused "http://$host:10380/metrics" |
                    grep ^pmustatd_paused | wc -w
            done
        done
    """).stdout
    assert output.split() == ["2", "3", "2"] * 2


def test_strangers_at_the_control_socket_displace_only_each_other(start_daemon, public_binary):
    control = public_binary.parent / "control"
    start_daemon(None, "--control.socket", control)
    with contextlib.ExitStack() as stack:
        def connect(uid):
            with acting_as(uid):
                client = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
                client.connect(str(control))
            assert client.recv(1024) == b"ok"
            return client

        roots, strangers = connect(0), [connect(USER) for _ in range(17)]
        assert strangers[0].recv(1024) == b""
        roots.send(b"reload")
        assert roots.recv(1024) == b"ok"
