"""TLS and passwords."""
import contextlib
import http.client
import shutil
import ssl

import pytest

from harness import pmustatd, wait_for
from harness.web import CLIENTS, HASH, SLOW_HASH, TLS, context, is_served, login, reload


@pytest.mark.parametrize("policy, admitted", [
    ("RequireAndVerifyClientCert", {"client"}), ("VerifyClientCertIfGiven", {"client", None}),
])
def test_client_certificates_are_verified(serve, home, policy, admitted):
    daemon = serve(TLS + CLIENTS.format(policy))
    clients = ["client", None, "stranger", "server"]  # the last is signed, but not for this purpose
    assert {client for client in clients if is_served(daemon, context(home, client=client))} == admitted
    assert daemon.get("/metrics").status == 400


def test_the_lowest_version_is_kept_to(serve, home):
    old = context(home)
    old.maximum_version = ssl.TLSVersion.TLSv1_2
    assert is_served(serve(TLS), old)
    assert not is_served(serve(TLS + "  min_version: TLS13\n"), old)


def test_a_reload_renews_the_certificate_and_a_bad_one_changes_nothing(serve, home):
    daemon = serve(TLS)
    shutil.copy(home / "renewed.crt", home / "server.crt")
    assert "matching pair" in reload(daemon, status=1).stderr
    assert is_served(daemon, context(home))
    shutil.copy(home / "renewed.key", home / "server.key")
    reload(daemon)
    assert is_served(daemon, context(home, "other-ca")) and not is_served(daemon, context(home))
    (home / "web.yaml").write_text("")
    assert "restart" in reload(daemon, status=1).stderr


def test_passwords_guard_every_route_and_follow_a_reload(serve, home):
    daemon = serve(f"basic_auth_users:\n  me: {HASH}\nhttp_server_config: {{headers: {{X-Frame-Options: deny}}}}")
    for _ in range(2):  # the second time from memory
        for headers in [{}, login("me:wrong"), login("you:secret"), login("me"), {"Authorization": "Basic !"}]:
            assert [daemon.get(path, headers).status for path in ("/", "/metrics", "/-/healthy")] == [401] * 3
        assert daemon.get("/metrics", login("me:secret")).headers["X-Frame-Options"] == "deny"
        assert daemon.get("/metrics", login("me:secret")).status == 200
    (home / "web.yaml").write_text(f"basic_auth_users:\n  you: {HASH}\n")
    reload(daemon)
    assert [daemon.get("/", login(f"{user}:secret")).status for user in ("me", "you")] == [401, 200]


PASSWORDS = f"basic_auth_users:\n  me: {HASH}\n"
VERIFIED = TLS + CLIENTS.format("RequireAndVerifyClientCert")


@pytest.mark.parametrize("opened", ["", "basic_auth_users:\n", "basic_auth_users: {}\n", "{}"])
def test_a_reload_does_not_remove_the_passwords(serve, home, opened):
    daemon = serve(PASSWORDS)
    (home / "web.yaml").write_text(opened)
    assert "'basic_auth_users' takes a restart" in reload(daemon, status=1).stderr
    assert daemon.get("/metrics").status == 401
    assert daemon.scrape(headers=login("me:secret")).value("pmustatd_config_last_reload_successful") == 0


@pytest.mark.parametrize("running, opened, client", [
    (VERIFIED, TLS, None), (VERIFIED, TLS + CLIENTS.format("VerifyClientCertIfGiven"), None),
    (VERIFIED, TLS + "  client_auth_type: RequireAnyClientCert\n", "stranger"),
    (VERIFIED + "  client_allowed_sans: [other]\n", VERIFIED, "client"),
    (VERIFIED, "tls_server_config:\n", None),
], ids=["none", "optional", "unverified", "names", "TLS"])
def test_a_reload_does_not_remove_client_certificates(serve, home, running, opened, client):
    daemon = serve(running)
    (home / "web.yaml").write_text(opened)
    assert "takes a restart" in reload(daemon, status=1).stderr
    assert not is_served(daemon, context(home, client=client)) and daemon.get("/metrics").status == 400


def test_no_part_of_a_file_that_is_being_copied_opens_the_door(serve, home):
    whole = VERIFIED + PASSWORDS
    daemon = serve(whole)
    for length in range(0, len(whole), 3):
        (home / "web.yaml").write_text(whole[:length])
        reload(daemon, status=0 if length == len(whole) - 1 else 1)
    assert daemon.get("/metrics", tls=context(home, client="client")).status == 401


def test_a_reload_may_close_the_door(serve, home):
    daemon = serve("")
    assert daemon.get("/metrics").status == 200
    (home / "web.yaml").write_text(PASSWORDS)
    reload(daemon)
    assert daemon.get("/metrics").status == 401


def test_the_toolkits_other_spellings_are_taken(serve):
    daemon = serve("tls_server_config: {}\nhttp_server_config: {http2: true}\nrate_limit: {interval: 0, burst: 0}\n"
                   f"basic_auth_users:\n  me: |\n    {HASH}\n  slow: {HASH.replace('$04$', '$18$')}\n")
    assert [daemon.get("/", login(text)).status for text in ("me:secret", "me:wrong")] == [200, 401]


def test_the_rate_limit_comes_before_passwords(serve, home):
    daemon = serve(PASSWORDS + "rate_limit: {interval: 1h30m, burst: 3}\n")
    assert [daemon.get("/", login(text)).status for text in ["me:secret", "me:wrong"] * 3] == [
        200, 401, 200, 429, 429, 429]
    (home / "web.yaml").write_text(PASSWORDS + "rate_limit: {interval: 0.2s, burst: 1}\n")
    reload(daemon)
    for _ in range(3):
        wait_for(lambda: daemon.get("/").status == 401, "the next token")


def test_wrong_passwords_hold_up_neither_a_known_scraper_nor_a_new_one(serve):
    def guess(number):
        connection = http.client.HTTPConnection("127.0.0.1", daemon.port, source_address=("127.0.0.2", 0))
        stack.enter_context(contextlib.closing(connection))
        connection.request("GET", "/", headers=login(f"me:{number}"))
        connection.sock.setblocking(False)
        return connection.sock

    def is_waiting(sock):
        with contextlib.suppress(BlockingIOError):
            return sock.recv(1) is None
        return True

    daemon = serve(f"basic_auth_users:\n  me: {SLOW_HASH}\n  new: {HASH}\n")
    daemon.scrape(headers=login("me:secret"))
    with contextlib.ExitStack() as stack:
        guesses = [guess(number) for number in range(100)]
        daemon.scrape(headers=login("me:secret"))
        daemon.scrape(headers=login("new:secret"))
        assert sum(map(is_waiting, guesses)) > 50


def test_prometheus_scrapes_with_a_certificate_and_a_password(serve, home, start_prometheus):
    daemon = serve(TLS + CLIENTS.format("RequireAndVerifyClientCert") + f"basic_auth_users: {{me: '{HASH}'}}")
    prometheus = start_prometheus([f"127.0.0.1:{daemon.port}"], job={
        "scheme": "https", "basic_auth": {"username": "me", "password": "secret"},
        "tls_config": {key: str(home / name) for key, name in
                       [("ca_file", "ca.crt"), ("cert_file", "client.crt"), ("key_file", "client.key")]}})
    assert prometheus.wait_for_result("pmustatd_build_info")[0][1] == 1


@pytest.mark.parametrize("text, message", [
    (TLS + "  cipher_suite: [x]\n", "web.yaml:4:3: "), ("rate_limits: {}\n", "web.yaml:1:1: "),
    (TLS + "  cipher_suites: [TLS_RSA_WITH_AES_128_GCM_SHA256]\n", "forward secrecy"),
    (TLS + "  cipher_suites: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]\n  max_version: TLS12\n", "TLS_ECDHE_ECDSA"),
    (TLS + "  cipher_suites: [TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384]\n", "http2: false"),
    (TLS + "  cipher_suites: [TLS_AES_128_GCM_SHA256]\n", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"),
    (TLS + "  curve_preferences: [CurveP257]\n", "CurveP256"),
    (TLS + "  client_allowed_sans: [me]\n", "RequireAndVerifyClientCert"),
    (TLS + CLIENTS.format("RequireAndVerifyClientCert") + "  client_allowed_sans: []\n", "nobody would be served"),
    ("rate_limit: {interval: 1 second, burst: 1}\n", "1m30s"), ("rate_limit: {interval: 1s, burst: -1}\n", "burst"),
    ("http_server_config: {headers: {X-Frame-Options: maybe}}\n", "deny or sameorigin"),
    ("http_server_config: {headers: {X-Content-Type-Options: sniff}}\n", "nosniff"),
    ("http_server_config: {headers: {X-XSS-Protection: " + "a" * 40000 + "}}\n", "limit of 32 KiB"),
    (TLS + "  client_ca_file: ca.crt\n", "RequireAndVerifyClientCert"),
    (TLS + "  client_auth_type: RequireAndVerifyClientCert\n", "client_ca_file"),
    (TLS + "  min_version: TLS10\n", "TLS12"), (TLS.replace("server.key", "nothing"), "nothing: cannot read"),
    ("tls_server_config: {cert_file: server.crt}\n", "key_file"),
    ("basic_auth_users: {me: hunter2}\n", "not a bcrypt hash"),
], ids=lambda value: value[-25:])
def test_what_cannot_be_honoured_is_refused(home, text, message):
    (home / "web.yaml").write_text(text)
    complaint = pmustatd("check", "--web.config.file", home / "web.yaml", status=1).stderr
    assert message in complaint and "hunter2" not in complaint
