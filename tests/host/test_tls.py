"""What is negotiated in a handshake, as OpenSSL sees it."""
import contextlib
import os
import re
import socket
import ssl
import time

import pytest

from harness import wait_for
from harness.web import CLIENTS, TLS, context, is_served

TLS12, TLS13 = ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3
VERIFIED = TLS + CLIENTS.format("RequireAndVerifyClientCert")


def limited(home, version, ciphers=None, curve=None):
    tls = context(home)
    tls.minimum_version = tls.maximum_version = version
    if ciphers:
        tls.set_ciphers(ciphers + ":@SECLEVEL=0")
    if curve:
        tls.set_ecdh_curve(curve)
    return tls


def connect(daemon, tls):
    return tls.wrap_socket(socket.create_connection(("127.0.0.1", daemon.port), timeout=120),
                           server_hostname="127.0.0.1")


def suite(daemon, tls):
    with contextlib.suppress(ssl.SSLError, ConnectionError), connect(daemon, tls) as connection:
        return connection.cipher()[0]


def tls12_suites(daemon, home):
    """All that the daemon takes, in its order of preference."""
    found = []
    while name := suite(daemon, limited(home, TLS12, ":".join(["ALL:eNULL", *(f"!{name}" for name in found)]))):
        found.append(name)
    return found


@pytest.mark.parametrize("name, kind", [("server", "ECDSA"), ("rsa", "RSA")])
def test_by_default_every_suite_is_an_aead_with_forward_secrecy(serve, home, name, kind):
    assert tls12_suites(serve(TLS.replace("server.", f"{name}.")), home) == [
        f"ECDHE-{kind}-{cipher}" for cipher in ("AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305")]


def test_exactly_the_listed_suites_are_taken_and_tls_13_keeps_its_own(serve, home):
    daemon = serve(TLS + "  cipher_suites: [TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, TLS_CHACHA20_POLY1305_SHA256,\n"
                   "    TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384]\n")
    assert tls12_suites(daemon, home) == ["ECDHE-ECDSA-AES256-SHA", "ECDHE-ECDSA-AES256-GCM-SHA384"]
    assert suite(daemon, limited(home, TLS13)) == "TLS_AES_128_GCM_SHA256"


def test_suites_for_another_key_leave_only_tls_13(serve, home):
    daemon = serve(TLS + "  cipher_suites: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]\n")
    assert tls12_suites(daemon, home) == [] and is_served(daemon, limited(home, TLS13))


def test_the_clients_order_may_decide(serve, home):
    tls = limited(home, TLS12, "ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-ECDSA-AES128-GCM-SHA256")
    assert "AES128" in suite(serve(TLS), tls)
    assert "CHACHA20" in suite(serve(TLS + "  prefer_server_cipher_suites: false\n"), tls)


@pytest.mark.parametrize("version", [TLS12, TLS13])
def test_only_the_listed_curves_are_taken(serve, home, version):
    daemon = serve(TLS.replace("server.", "rsa.") + "  curve_preferences: [CurveP521, CurveP256]\n")
    assert [is_served(daemon, limited(home, version, curve=curve))
            for curve in ("secp521r1", "prime256v1", "secp384r1")] == [True, True, False]


def test_the_curves_need_not_include_the_certificates(serve, home):
    daemon = serve(TLS + "  curve_preferences: [X25519]\n")
    assert is_served(daemon, limited(home, TLS12)) and is_served(daemon, limited(home, TLS13))


@pytest.mark.parametrize("version", [TLS12, TLS13])
def test_a_certificate_whose_key_usage_lacks_signing_is_served(serve, home, version):
    assert is_served(serve(TLS.replace("server.", "may-not-sign.")), limited(home, version))


@pytest.mark.parametrize("name, admitted", [
    ("scraper.example", True), ("ops@example.org", True), ("192.0.2.7", True), ("2001:db8::7", True),
    ("spiffe://x/y", True), ("scraper", False), ("client", False), ("*.example", False),
])
def test_a_client_needs_one_of_the_allowed_names(serve, home, name, admitted):
    daemon = serve(TLS + CLIENTS.format("VerifyClientCertIfGiven") + f"  client_allowed_sans: [other, '{name}']\n")
    assert [is_served(daemon, context(home, client=client))
            for client in ("client", "stranger", None)] == [admitted, False, False]


@pytest.mark.parametrize("policy, admitted", [
    ("RequireClientCert", {"client", "stranger"}), ("VerifyClientCertIfGiven", {None}),
])
def test_policies_without_a_ca(serve, home, policy, admitted):
    daemon = serve(TLS + f"  client_auth_type: {policy}\n")
    clients = ["client", "stranger", None]
    assert {client for client in clients if is_served(daemon, context(home, client=client))} == admitted


@pytest.mark.parametrize("make_tls, reason", [
    (lambda home: context(home), "no usable certificate"),
    (lambda home: context(home, client="stranger"), "not from the client CA"),
    (lambda home: context(home, client="server"), "not for client authentication"),
    (lambda home: context(home, "other-ca", "client"), "may not trust our certificate"),
    (lambda home: limited(home, TLS12, "ECDHE-ECDSA-AES128-SHA"), "no TLS version, cipher suite or curve"),
    (lambda home: None, "does not speak TLS"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_failed_handshake_is_logged_with_its_reason(serve, home, make_tls, reason):
    daemon = serve(VERIFIED)
    assert is_served(daemon, context(home, client="client")) and not is_served(daemon, make_tls(home))
    assert reason in daemon.wait_for_log(r"handshake with 127\.0\.0\.1 failed: .*\n")[0]


def test_failed_handshakes_do_not_flood_the_log(serve, home):
    def fail_once_more():
        attempts.append(is_served(daemon, tls))
        return re.search(r"and \d+ more were not logged", daemon.log)

    start, daemon, tls = time.monotonic(), serve(VERIFIED), context(home)
    attempts = [is_served(daemon, tls) for _ in range(100)]
    wait_for(fail_once_more, "the count of those left out", interval=0.5)
    assert not any(attempts) and daemon.log.count("handshake with") <= 5 + (time.monotonic() - start) / 10


def test_gnutls_is_started_only_for_a_web_config(start_daemon, tmp_path):
    def n_starts(*arguments):
        return start_daemon(None, *arguments, env=dict(os.environ, GNUTLS_DEBUG_LEVEL="2")).log.count("Enabled GnuTLS")

    (tmp_path / "web").write_text("")
    assert (n_starts(), n_starts("--web.config.file", tmp_path / "web")) == (0, 2)


def test_the_systems_crypto_policy_holds_within_the_sandbox(start_daemon, home):
    (home / "web.yaml").write_text(TLS)
    (home / "policy").write_text("[overrides]\ndisabled-version = tls1.2\n")
    daemon = start_daemon(None, "--web.config.file", home / "web.yaml", ready=False,
                          env=dict(os.environ, GNUTLS_SYSTEM_PRIORITY_FILE=str(home / "policy")))
    assert [is_served(daemon, limited(home, version)) for version in (TLS12, TLS13)] == [False, True]


def test_the_limits_hold_under_tls(serve, home):
    daemon = serve(TLS)
    assert [daemon.get("/", {"Cookie": "a=" + "b" * size}, tls=context(home)).status
            for size in (32000, 33000)] == [200, 431]
