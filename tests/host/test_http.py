"""The formats of /metrics, and clients that misbehave."""
import contextlib
import functools
import gzip
import http.client
import json
import os
import signal
import socket
import ssl
import struct
import subprocess
import time

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse_openmetrics

from harness import BINARY, Metrics, promtool_check, wait_for
from harness.process import stop
from harness.usage import open_fds, resident_bytes
from harness.web import TLS, context

OPENMETRICS = {"Accept": "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5,*/*;q=0.1"}
REQUEST = b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"


def connect(daemon, first_bytes=b""):
    connection = socket.create_connection(("127.0.0.1", daemon.port), timeout=120)
    connection.sendall(first_bytes)
    return connection


def test_both_formats_hold_the_same_series_with_and_without_gzip(start_daemon):
    daemon = start_daemon()
    plain, packed = daemon.get("/metrics"), daemon.get("/metrics", {"Accept-Encoding": "gzip", **OPENMETRICS})
    assert plain.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    assert packed.headers["Content-Type"].startswith("application/openmetrics-text; version=1.0.0")
    assert (plain.headers["Content-Encoding"], packed.headers["Content-Encoding"]) == (None, "gzip")
    series = {(sample.name, frozenset(sample.labels.items()))
              for family in parse_openmetrics(gzip.decompress(packed.body).decode()) for sample in family.samples}
    counted = {key for key in Metrics(plain.body.decode()).series if "_total" in key[0]}
    assert counted and counted <= series
    assert daemon.get("/metrics", {"Accept-Encoding": "gzip;q=0"}).headers["Content-Encoding"] is None


def test_a_connection_is_kept_alive(start_daemon):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", start_daemon().port)) as connection:
        for method, path in [("GET", "/metrics"), ("HEAD", "/metrics"), ("GET", "/-/healthy"), ("GET", "/?a=b")]:
            connection.request(method, path)
            response = connection.getresponse()
            assert (response.status, response.will_close, response.read() == b"") == (200, False, method == "HEAD")


def test_users_text_stays_text(start_daemon):
    names = ['a"b', "a\\b", "a\nb", "a\\nb", "a}b,c=", "\ufffd", "é"]
    text = 'one "two"\\three\nfour'
    daemon = start_daemon(json.dumps({
        "presets": [], "groups": [{"name": name, "events": [{"name": name, "event": "cs"}]} for name in names],
        "metrics": [{"name": "mine", "expr": "cs", "help": text, "labels": {"l": text}}]}))
    expected = {name.replace("\ufffd", "\ufffd\ufffd") for name in names}
    metrics = daemon.scrape()
    assert metrics.label_values("pmu_events_total", "event") == expected
    assert (metrics.helps["pmu_mine"], metrics.label_values("pmu_mine", "l")) == (text, {text})
    assert promtool_check(metrics.text) == ""
    families = {family.name: family for family in parse_openmetrics(daemon.get("/metrics", OPENMETRICS).body.decode())}
    assert {sample.labels["event"] for sample in families["pmu_events"].samples} == expected
    assert families["pmu_mine"].documentation == text


@pytest.mark.parametrize("request_bytes, status", [
    (b"GET /" + b"a" * 100000 + b" HTTP/1.1\r\n\r\n", 414),
    (b"GET / HTTP/1.1\r\nHost: x\r\nX: " + b"a" * 100000 + b"\r\n\r\n", 431),
    (b"\x00\xff\x13garbage", 400), (b"\x16\x03\x01\x02\x00", 400), (b"hello\r\n\r\n", 400),
    (b"GET /metrics\r\n\r\n", 400),
    (b"POST /metrics HTTP/1.1\r\nHost: x\r\nContent-Length: 9999999\r\n\r\n", 405),
    (b"GET /../etc/passwd HTTP/1.1\r\nHost: x\r\n\r\n", 404),
], ids=lambda value: str(value)[:24])
def test_a_bad_request_gets_a_4xx(start_daemon, request_bytes, status):
    daemon = start_daemon()
    with connect(daemon) as connection:
        with contextlib.suppress(ConnectionError):
            connection.sendall(request_bytes)
        assert connection.recv(12)[9:] == str(status).encode()
    assert daemon.get("/-/healthy").status == 200


def test_ten_thousand_abandoned_requests_leave_nothing(start_daemon):
    def abandon(count):
        for i in range(count):
            with connect(daemon, REQUEST[:[0, 9, 99][i % 3]]) as connection:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", i % 2, 0))
        daemon.scrape()
        wait_for(lambda: open_fds(daemon) <= n_fds, "the fds to be closed")

    daemon = start_daemon()
    n_fds = open_fds(daemon)
    abandon(500)
    before = resident_bytes(daemon)
    abandon(10000)
    assert resident_bytes(daemon) < before + 2**20


@pytest.mark.parametrize("count", [128, 256, 600])
def test_a_crowd_that_is_ready_at_once(start_daemon, count):
    daemon = start_daemon()
    daemon.process.send_signal(signal.SIGSTOP)
    with contextlib.ExitStack() as stack:
        try:
            connections = [stack.enter_context(connect(daemon, REQUEST)) for _ in range(count)]
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        assert [connection.recv(12) for connection in connections] == [b"HTTP/1.1 200"] * count
        daemon.scrape()


def test_stalled_clients_lock_nobody_out_and_are_dropped(start_daemon):
    def are_gone():
        for connection in tricklers:
            with contextlib.suppress(ConnectionError):
                connection.send(b"a")
        return open_fds(daemon) <= n_fds

    daemon = start_daemon()
    n_fds, start = open_fds(daemon), time.monotonic()
    with contextlib.ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(connect(daemon))
        tricklers = [stack.enter_context(connect(daemon, REQUEST[:-2] + b"X: ")) for _ in range(100)]
        for _ in range(4):
            stack.enter_context(connect(daemon, REQUEST * 1000))  # far more replies than the buffers hold
        daemon.scrape()
        n_held = open_fds(daemon) - n_fds
        assert n_held <= 144 and (n_held > 100 or time.monotonic() - start > 10)  # when the deadlines begin
        wait_for(are_gone, "the deadlines", interval=0.5)
        daemon.scrape()


def status_of(daemon, request_bytes):
    with connect(daemon) as connection:
        with contextlib.suppress(ConnectionError):
            connection.sendall(request_bytes)
        return int(connection.recv(12)[9:] or 0)


@pytest.mark.parametrize("shape", [
    b"GET /metrics?%s HTTP/1.1\r\nHost: x\r\n\r\n", b"GET /metrics HTTP/1.1\r\nHost: x\r\nX: %s\r\n\r\n",
    b"GET /metrics HTTP/1.1\r\nHost: x\r\nCookie: " + b"a=b; " * 3000 + b"c=%s\r\n\r\n",
], ids=["URL", "header", "cookies"])
@pytest.mark.parametrize("header_bytes", [1024, 32768])
def test_32_kib_are_served_and_any_more_is_refused_with_a_reply(start_daemon, tmp_path, shape, header_bytes):
    def status(size):
        return status_of(daemon, shape % (b"a" * (size - len(shape) + 2)))

    header = "a" * (header_bytes - len("Content-Security-Policy"))
    (tmp_path / "web").write_text(f"http_server_config: {{headers: {{Content-Security-Policy: {header}}}}}")
    daemon = start_daemon(None, "--web.config.file", tmp_path / "web")
    assert {status(size) for size in [*range(1000, 32768, 1000), 32767, 32768]} == {200}
    assert {status(size) for size in range(32769, 60000, 41)} <= {414, 431}
    assert daemon.scrape().value("pmustatd_http_process_restarts_total") == 0


def test_the_limit_still_holds_after_a_reload_brings_large_headers(start_daemon, tmp_path):
    (tmp_path / "web").write_text("")
    daemon = start_daemon(None, "--web.config.file", tmp_path / "web")
    (tmp_path / "web").write_text(f"http_server_config: {{headers: {{Content-Security-Policy: {'a' * 16000}}}}}")
    daemon.reload()
    daemon.wait_for_log("it needs more room")
    response = daemon.get("/metrics", {"Cookie": "a=" + "b" * 32000})
    assert (response.status, len(response.headers["Content-Security-Policy"])) == (200, 16000)


@pytest.mark.parametrize("make, refusal", [
    (lambda n: b"GET /?" + b"&".join([b"a"] * n) + b" HTTP/1.0\r\n\r\n", 414),
    (lambda n: b"GET / HTTP/1.0\r\n" + b"A: b\r\n" * n + b"\r\n", 431),
], ids=["arguments", "headers"])
def test_a_hundred_fields_are_served_and_any_more_are_refused(start_daemon, make, refusal):
    daemon = start_daemon()
    assert status_of(daemon, make(100)) == 200
    assert {status_of(daemon, make(n)) for n in range(101, 5000, 23)} == {refusal}
    assert daemon.scrape().value("pmustatd_http_process_restarts_total") == 0


def is_answered(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.read() and response.status == 200


def serve_on_unix_socket(stack, path, *arguments):
    """Returns a function that connects."""
    def dial():
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(120)
        connection.connect(path)
        return connection

    process = stack.enter_context(subprocess.Popen(
        ["systemd-socket-activate", "--listen", path, BINARY, "--control.socket", f"{path}.control", *arguments],
        stderr=subprocess.PIPE))
    stack.callback(stop, process)
    assert b"Listening on" in process.stderr.readline()
    return dial


def over_tls(dial, home, version, cipher="ECDHE+AESGCM"):
    tls = context(home)
    tls.maximum_version = version
    tls.set_ciphers(cipher)
    return lambda: tls.wrap_socket(dial(), server_hostname="127.0.0.1")


def test_a_half_sent_second_request_does_not_pass_for_idleness(start_daemon, serve, home, public_directory):
    """All kinds of connection at once, since each takes 10 s."""
    def opened(dial, *pieces):
        connection = stack.enter_context(dial())
        for piece in pieces:
            connection.sendall(piece)
        assert is_answered(connection)
        return connection

    with contextlib.ExitStack() as stack:
        tcp = functools.partial(connect, serve(TLS))
        unix = serve_on_unix_socket(stack, f"{public_directory}/tls", "--web.config.file", home / "web.yaml")
        dials = [functools.partial(connect, start_daemon()),
                 serve_on_unix_socket(stack, f"{public_directory}/plain"),
                 over_tls(tcp, home, ssl.TLSVersion.TLSv1_3), over_tls(unix, home, ssl.TLSVersion.TLSv1_3),
                 over_tls(tcp, home, ssl.TLSVersion.TLSv1_2), over_tls(tcp, home, ssl.TLSVersion.TLSv1_2, "CHACHA20")]
        idle = [opened(dial, REQUEST[:9], REQUEST[9:]) for dial in dials]
        for connection in idle:
            connection.sendall(REQUEST)
            assert is_answered(connection)
        later = [opened(dial, REQUEST) for dial in dials]
        start = time.monotonic()
        at_once = [opened(dial, REQUEST + b"G") for dial in dials]
        for connection in later:
            connection.sendall(b"G")
        within_a_record = opened(dials[2], REQUEST)
        os.write(within_a_record.fileno(), b"\x17")

        for number, connection in enumerate([*at_once, *later, within_a_record]):
            assert connection.recv(1) == b"", number  # which gives up before an idle client's 150 s
            assert time.monotonic() - start > 9
        for connection in idle:  # which are older
            connection.sendall(REQUEST)
            assert is_answered(connection)


def test_with_few_fds_idle_clients_still_make_room(start_daemon):
    daemon = start_daemon(prefix=["prlimit", "--nofile=128"])
    with contextlib.ExitStack() as stack:
        for _ in range(200):
            assert stack.enter_context(connect(daemon, REQUEST)).recv(12) == b"HTTP/1.1 200"
        daemon.scrape()
