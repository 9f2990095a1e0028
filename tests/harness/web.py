"""Certificates, passwords and a daemon with a web config."""
import base64
import shutil
import ssl

import pytest

from .process import pmustatd, run

# Both are of "secret".
HASH = "$2y$04$tUKpSxGgqnYDASQVciwrD.Kt3R50X3QOrWoJx4lFi.VQiiDZxtPp2"
SLOW_HASH = "$2y$12$PPm/iCSfe60DA7qKpzx0CuUUZFYz4YA0mH5aA7f6hqbNrMKR/PgsO"
TLS = "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n"
CLIENTS = "  client_ca_file: ca.crt\n  client_auth_type: {}\n"


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    directory = tmp_path_factory.mktemp("certificates")

    def make(name, signer=None, *extensions, key=("ec", "-pkeyopt", "ec_paramgen_curve:P-256")):
        run("openssl", "req", "-x509", "-newkey", *key, "-noenc",
            "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt",
            *(["-CA", f"{signer}.crt", "-CAkey", f"{signer}.key"] if signer else []),
            *(word for extension in extensions for word in ("-addext", extension)), cwd=directory)

    make("ca")
    make("other-ca")
    for name, signer in [("server", "ca"), ("renewed", "other-ca")]:
        make(name, signer, "subjectAltName=IP:127.0.0.1", "extendedKeyUsage=serverAuth")
    make("rsa", "ca", "subjectAltName=IP:127.0.0.1", key=["rsa:2048"])
    make("may-not-sign", "ca", "subjectAltName=IP:127.0.0.1", "keyUsage=critical,keyEncipherment", key=["rsa:2048"])
    make("client", "ca", "extendedKeyUsage=clientAuth",
         "subjectAltName=DNS:scraper.example,email:ops@example.org,IP:192.0.2.7,IP:2001:db8::7,URI:spiffe://x/y")
    make("stranger", "other-ca", "subjectAltName=DNS:scraper.example")
    return directory


@pytest.fixture
def home(certificates, tmp_path):
    return shutil.copytree(certificates, tmp_path / "web")


@pytest.fixture
def serve(start_daemon, home):
    """serve(text) starts a daemon with that web config, which lies in `home` beside the certificates."""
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
