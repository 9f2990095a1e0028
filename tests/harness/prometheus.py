"""Debian's Prometheus and promtool."""
import json
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from .daemon import fetch
from .process import free_port, run, stop, wait_for


def promtool_check(text):
    """What `promtool check metrics` has to say about a scrape: nothing, if all is well."""
    result = run("promtool", "check", "metrics", input=text, status=None)
    return result.stdout + result.stderr + (f"exit status {result.returncode}" if result.returncode else "")


class Prometheus:
    """A context manager for a server on loopback that scrapes `targets`, each HOST:PORT, as job pmustatd.

    `job` holds further keys for that job's scrape_config. A `config_file` replaces all of that.
    """

    def __init__(self, targets=(), rule_files=(), interval="1s", job=None, config_file="config.yml"):
        self._config_file = config_file
        self._config = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": [str(path) for path in rule_files],
            "scrape_configs": [{"job_name": "pmustatd", "static_configs": [{"targets": list(targets)}],
                                **(job or {})}],
        }

    def __enter__(self):
        self._scratch = tempfile.TemporaryDirectory(prefix="prometheus-")
        self.directory = Path(self._scratch.name)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        (self.directory / "config.yml").write_text(json.dumps(self._config))
        with open(self.directory / "log", "wb") as log:
            self.process = subprocess.Popen(
                ["prometheus", f"--config.file={self._config_file}", "--storage.tsdb.path=data",
                 f"--web.listen-address=127.0.0.1:{self.port}"],
                cwd=self.directory, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            wait_for(self._is_ready, "Prometheus to be ready")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        stop(self.process)
        self._scratch.cleanup()

    def _is_ready(self):
        assert self.process.poll() is None, (self.directory / "log").read_text()
        try:
            return fetch(self.port, "/-/ready").status == 200
        except ConnectionError:
            return False

    def api(self, path, **parameters):
        """The `data` of an answer from /api/v1/PATH."""
        answer = json.loads(fetch(self.port, f"/api/v1/{path}?{urlencode(parameters)}").body)
        assert answer["status"] == "success", answer
        return answer["data"]

    def own_metrics(self):
        return fetch(self.port, "/metrics").body.decode()

    def query(self, expression):
        """An instant vector, as a list of (labels, value)."""
        return [(row["metric"], float(row["value"][1]))
                for row in self.api("query", query=expression)["result"]]

    def wait_for_result(self, expression):
        return wait_for(lambda: self.query(expression), f"a result of {expression}", interval=0.25)
