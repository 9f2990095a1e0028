"""The real binary as a daemon on this host."""
import http.client
import re
import signal
import subprocess
import tempfile
import time
from collections import namedtuple
from pathlib import Path

from .metrics import Metrics
from .paths import BINARY
from .process import PATIENCE_SECONDS, show_on_failure, stop, wait_for
from .usage import children

Response = namedtuple("Response", "status headers body")


def fetch(port, path, headers=None, method="GET", tls=None):
    """One request to a loopback port, never through a proxy. `tls` is an ssl.SSLContext."""
    if tls:
        connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS, context=tls)
    else:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
    try:
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        return Response(response.status, response.headers, response.read())
    finally:
        connection.close()


def scrape(port, **options):
    now = time.monotonic()
    response = fetch(port, "/metrics", **options)
    assert response.status == 200, response
    return Metrics(response.body.decode(), now)


class Daemon:
    """A context manager that starts the daemon on a free port, and checks that it ends cleanly.

    config   the text of its config file; None for no file
    listen   its --web.listen-address; None leaves that to the config
    prefix   words before the binary, for a command that ends in exec, such as prlimit or setpriv
    ready    wait until /-/ready answers 200; pass False where that takes TLS or a password
    Other options go to subprocess.Popen.
    """

    def __init__(self, config=None, *arguments, listen="127.0.0.1:0", prefix=(), ready=True, binary=BINARY,
                 **options):
        self._scratch = tempfile.TemporaryDirectory(prefix="pmustatd-")  # short, for the socket's sake
        self.directory = Path(self._scratch.name)
        self.config_file = self.directory / "pmustatd.yaml"
        self.control_socket = self.directory / "control"
        command = [*prefix, binary, "--control.socket", self.control_socket, *arguments]
        if listen:
            command += ["--web.listen-address", listen]
        if config is not None:
            self.config_file.write_bytes(config.encode() if isinstance(config, str) else config)
            command += ["--config.file", self.config_file]
        self._command, self._options, self._ready = [str(word) for word in command], options, ready

    def __enter__(self):
        with open(self.directory / "log", "wb") as log:
            self.process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                            **self._options)
        self.pid = self.process.pid
        try:
            listening = self.wait_for_log(r"listening on (https?://\S+:(\d+))/metrics")
            self.url, self.port = listening[1], int(listening[2])
            if self._ready:
                wait_for(lambda: self.get("/-/ready").status == 200, "the daemon to be ready")
        except BaseException:
            self.stop()
            self._scratch.cleanup()
            raise
        return self

    def __exit__(self, error_type, *_):
        seen_to_end = self.process.returncode is not None
        status, log = self.stop(), self.log
        self._scratch.cleanup()
        show_on_failure(f"The daemon's log:\n{log}")
        assert error_type or seen_to_end or status == 0, f"the daemon ended with {status}:\n{log}"

    @property
    def log(self):
        return (self.directory / "log").read_text(errors="replace")

    @property
    def http_pid(self):
        """Of the HTTP process. `pid` is the counting process's."""
        return wait_for(lambda: children(self.pid), "the HTTP process")[-1]

    def wait_for_log(self, pattern, start=0):
        """Returns the first match of a regular expression in the log from offset `start` on."""
        def search():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log[start:])
            assert match or not ended, f"the daemon ended with {self.process.returncode}:\n{self.log}"
            return match
        return wait_for(search, f"/{pattern}/ in the log")

    def get(self, path, headers=None, **options):
        return fetch(self.port, path, headers, **options)

    def scrape(self, **options):
        return scrape(self.port, **options)

    def wait_for_metrics(self, condition, what):
        """Returns the first scrape for which `condition` is true."""
        return wait_for(lambda: condition(metrics := self.scrape()) and metrics, what)

    def reload(self, config=None):
        """Rewrites the config file, if a text is given, and sends SIGHUP. Does not wait."""
        if config is not None:
            self.config_file.write_text(config)
        self.process.send_signal(signal.SIGHUP)

    def stop(self):
        """Sends SIGTERM and returns the exit status."""
        return stop(self.process)
