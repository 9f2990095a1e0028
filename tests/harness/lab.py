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
LOAD = "/run/pmulab/load"  # in the guest, where a scenario has it as $LOAD
MACHINES = sorted(path.stem for path in (ROOT / "tests/lab/machines").glob("*.ini"))


@functools.cache
def as_program_library():
    """For LD_PRELOAD in a guest: the process then counts at the rates of program $PROGRAM."""
    with tempfile.TemporaryDirectory() as name:
        run("cc", "-shared", "-fPIC", "-o", f"{name}/library", ROOT / "tests/guest/programs/as_program.c")
        return Path(name, "library").read_bytes()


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
    sockets: int = 1
    threads: int = 1
    nodes: int = None
    idle: bool = False
    bare_metal: bool = False
    kvm: bool = False
    kvm_listing_slots: bool = False
    deny: tuple = ()

    def _options(self):
        """Those that `truth` takes too."""
        options = ["--machine", self.machine, "--workload", self.workload, "--cpus", self.cpus,
                   "--sockets", self.sockets, "--threads", self.threads, "--nodes", self.nodes or self.sockets]
        if self.period_ms is not None:
            options += ["--period-ms", self.period_ms]
        if self.duty is not None:
            options += ["--duty", self.duty]
        return options

    def _boot_options(self):
        switches = ["nmi_watchdog", "idle", "bare_metal", "kvm", "kvm_listing_slots"]
        return ["--kernel", self.kernel, f"--append={self.kernel_arguments}",
                *(f"--deny={pattern}" for pattern in self.deny),
                *("--" + name.replace("_", "-") for name in switches if getattr(self, name))]

    @functools.cached_property
    def truth(self):
        """The right answers, as `pmulab truth` prints them."""
        return self.truth_of_program(0)

    def truth_of_program(self, program):
        """Those of a CPU on which `load PROGRAM` runs."""
        return json.loads(run(PMULAB, "truth", *self._options(), "--program", program).stdout)

    def truth_between(self, first_ledger, last_ledger):
        """What each program did on each CPU between two outputs of `load ledger`."""
        with tempfile.TemporaryDirectory() as name:
            paths = [Path(name, "first"), Path(name, "last")]
            for path, ledger in zip(paths, (first_ledger, last_ledger)):
                path.write_text(ledger)
            return json.loads(run(PMULAB, "truth", *self._options(), "--between", *paths).stdout)

    @contextlib.contextmanager
    def _boot(self, script, files, options=(), **variables):
        """Yields the process of `pmulab run` and a function that returns its output so far."""
        run(PMULAB, "setup", "--kernel", self.kernel, timeout=None)
        with tempfile.TemporaryDirectory(prefix="scenario-") as name, tempfile.NamedTemporaryFile() as output:
            Path(name).chmod(0o755)  # a scenario may change user
            write_scenario(Path(name), script, files, PMUSTATD=BINARY, LOAD=LOAD, **variables)
            command = [PMULAB, "run", *self._options(), *self._boot_options(), *options,
                       "--timeout", GUEST_PATIENCE_SECONDS, "--", "/run/pmulab/busybox", "sh", "scenario.sh"]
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
