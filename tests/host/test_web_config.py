"""TLS and passwords."""
import base64
import contextlib
import http.client
import shutil
import ssl

import pytest

from harness import pmustatd, run

# Both are of "secret".
HASH = "$2y$04$tUKpSxGgqnYDASQVciwrD.Kt3R50X3QOrWoJx4lFi.VQiiDZxtPp2"
SLOW_HASH = "$2y$12$PPm/iCSfe60DA7qKpzx0CuUUZFYz4YA0mH5aA7f6hqbNrMKR/PgsO"
TLS = "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n"
CLIENTS = "  client_ca_file: ca.crt\n  client_auth_type: {}\n"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    directory = tmp_path_factory.mktemp("certificates")

    def make(name, signer=None, *extensions):
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
            "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt",
            *(["-CA", f"{signer}.crt", "-CAkey", f"{signer}.key"] if signer else []),
            *(word for extension in extensions for word in ("-addext", extension)), cwd=directory)

    make("ca")
    make("other-ca")
    for name, signer in [("server", "ca"), ("renewed", "other-ca")]:
        make(name, signer, "subjectAltName=IP:127.0.0.1", "extendedKeyUsage=serverAuth")
    make("client", "ca", "extendedKeyUsage=clientAuth")
    make("stranger", "other-ca")
    return directory


@pytest.fixture
def home(certificates, tmp_path):
    return shutil.copytree(certificates, tmp_path / "web")


@pytest.fixture
def serve(start_daemon, home):
    def serve(text):
        (home / "web.yaml").write_text(text)
        return start_daemon(None, "--web.config.file", home / "web.yaml", ready=False)
    return serve


def context(home, authority="ca", client=None):
    result = ssl.create_default_context(cafile=home / f"{authority}.crt")
    if client:
        result.load_cert_chain(home / f"{client}.crt", home / f"{client}.key")
    return result


def is_served(daemon, tls):
    try:
        return daemon.get("/metrics", tls=tls).status == 200
    except (ssl.SSLError, ConnectionError):
        return False


def login(text):
    return {"Authorization": "Basic " + base64.b64encode(text.encode()).decode()}


def reload(daemon, status=0):
    return pmustatd("reload", "--control.socket", daemon.control_socket, status=status)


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
    (TLS + "  cipher_suites: [x]\n", "web.yaml:4:3: "), ("rate_limit: {}\n", "web.yaml:1:1: "),
    (TLS + "  client_ca_file: ca.crt\n", "RequireAndVerifyClientCert"),
    (TLS + "  client_auth_type: RequireAndVerifyClientCert\n", "client_ca_file"),
    (TLS + "  min_version: TLS10\n", "TLS12"), (TLS.replace("server.key", "nothing"), "nothing: cannot read"),
    ("tls_server_config: {cert_file: server.crt}\n", "key_file"),
    ("basic_auth_users: {me: hunter2}\n", "not a bcrypt hash"), ("http_server_config: {http2: true}\n", "HTTP/2"),
], ids=lambda value: value[-25:])
def test_what_cannot_be_honoured_is_refused(home, text, message):
    (home / "web.yaml").write_text(text)
    complaint = pmustatd("check", "--web.config.file", home / "web.yaml", status=1).stderr
    assert message in complaint and "hunter2" not in complaint
