"""Guests of the lab (tests/lab), whose PMU counts at known rates."""
import contextlib
import functools
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .daemon import fetch
from .paths import BINARY, ROOT
from .process import GUEST_PATIENCE_SECONDS, free_port, run, stop, wait_for
from .scenario import Observations, write_scenario

PMULAB = ROOT / "tests/lab/pmulab"
MACHINES = sorted(path.stem for path in (ROOT / "tests/lab/machines").glob("*.ini"))


@dataclass(frozen=True)
class Lab:
    """A machine to boot. The fields are the options of `pmulab run`."""
    machine: str = "spr"
    workload: str = "steady"  # or the Path of a workload file
    cpus: int = 4
    kernel: str = "6.1"
    nmi_watchdog: bool = False
    kernel_arguments: str = ""
    period_ms: float = None
    duty: float = None

    def _options(self):
        options = ["--machine", self.machine, "--workload", self.workload, "--cpus", self.cpus]
        if self.period_ms is not None:
            options += ["--period-ms", self.period_ms]
        if self.duty is not None:
            options += ["--duty", self.duty]
        return options

    @functools.cached_property
    def truth(self):
        """The right answers, as `pmulab truth` prints them."""
        return json.loads(run(PMULAB, "truth", *self._options()).stdout)

    @contextlib.contextmanager
    def _boot(self, script, files, options=(), **variables):
        """Yields the process of `pmulab run` and a function that returns its output so far."""
        run(PMULAB, "setup", "--kernel", self.kernel, timeout=None)
        with tempfile.TemporaryDirectory(prefix="scenario-") as name, tempfile.NamedTemporaryFile() as output:
            Path(name).chmod(0o755)  # a scenario may change user
            write_scenario(Path(name), script, files, PMUSTATD=BINARY, **variables)
            command = [PMULAB, "run", *self._options(), *options, "--kernel", self.kernel,
                       f"--append={self.kernel_arguments}", "--timeout", GUEST_PATIENCE_SECONDS,
                       *(["--nmi-watchdog"] if self.nmi_watchdog else []),
                       "--", "/run/pmulab/busybox", "sh", "scenario.sh"]
            process = subprocess.Popen([str(word) for word in command], cwd=name, stdin=subprocess.DEVNULL,
                                       stdout=output, stderr=output)
            try:
                yield process, lambda: Path(output.name).read_text(errors="replace")
            finally:
                stop(process)

    def run(self, script, files=None):
        """Runs a scenario, which sees this host's files too, and returns its Observations."""
        with self._boot(script, files) as (process, output):
            process.wait()
            return Observations(output())

    @contextlib.contextmanager
    def serve(self, config=None, prelude=""):
        """Yields the port on this host's loopback of a daemon that is ready. Guest time is real time."""
        port = free_port()
        files = {} if config is None else {"config.yaml": config}
        script = f"""
            {prelude}
            start_daemon --web.listen-address 0.0.0.0:$PORT {"--config.file config.yaml" if files else ""}
            echo @@ready
            wait $daemon
        """
        with self._boot(script, files, ["--forward", port], PORT=port) as (process, output):
            wait_for(lambda: "@@ready" in output() or process.poll() is not None, "the guest",
                     GUEST_PATIENCE_SECONDS)
            assert process.poll() is None, output()
            assert fetch(port, "/-/ready").status == 200
            yield port
