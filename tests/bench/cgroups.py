"""What counting per cgroup adds to a context switch, beside `perf stat --for-each-cgroup`, on this host."""
import contextlib
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

from harness import BINARY, Daemon, run
from harness.usage import pids

from .report import QUICK, print_table, spread

PROGRAMS = BINARY.parent / "tests/bench"
ROUNDS, SECONDS, SIZES = (1, 0.05, [2]) if QUICK else (9, 1, [1, 100, 1000])
# With their numbers in perf_sw_ids. They stand in for the eight of ipc and topdown on Sapphire Rapids.
EVENTS = {"page-faults": 2, "context-switches": 3, "cpu-migrations": 4, "minor-faults": 5, "major-faults": 6,
          "alignment-faults": 7, "emulation-faults": 8, "cgroup-switches": 11}
MOUNTS = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
UNIFIED = next(Path(mount[1]) for mount in MOUNTS if mount[2] == "cgroup2")


@contextlib.contextmanager
def ours(names):
    with subprocess.Popen([PROGRAMS / "bench_cgroup_bpf", *map(str, EVENTS.values())], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        assert program.stdout.readline() == "ready\n"
        yield program.pid
        assert set(program.communicate()[0].split()) >= set(names)


@contextlib.contextmanager
def perf(names):
    with subprocess.Popen(["perf", "stat", "-a", "-x,", "-e", ",".join(EVENTS), "--for-each-cgroup", ",".join(names),
                           "--", "sh", "-c", "echo ready; exec cat"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as stat:
        assert stat.stdout.readline() == "ready\n", stat.stderr.read()
        yield stat.pid
        counts = [line.split(",") for line in stat.communicate()[1].splitlines() if ",context-switches," in line]
        assert sum(row[0].isdigit() and int(row[0]) > 0 for row in counts) == len(names)


@contextlib.contextmanager
def without_the_key(_):
    with Daemon(f"{{presets: [], groups: [{{name: g, events: [{', '.join(list(EVENTS)[:-1])}]}}]}}") as daemon:
        yield daemon.pid


@contextlib.contextmanager
def plain_perf(_):
    with subprocess.Popen(["perf", "stat", "-a", "-e", ",".join(list(EVENTS)[:-1]), "--", "sh", "-c", "echo; exec cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as stat:
        stat.stdout.readline()
        yield stat.pid


@contextlib.contextmanager
def cgroups(size):
    names = [f"pmustatd-bench-{os.getpid()}-{i}" for i in range(size)]
    with contextlib.ExitStack() as stack:
        for name in names:
            (UNIFIED / name).mkdir()
            stack.callback((UNIFIED / name).rmdir)
        yield names


def measure_scrape(size):
    """This host may have no PMU, so the formulas and the text are timed on the simulated one."""
    def cpu_ms():
        return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids(daemon)) / 1e6

    real = []
    with cgroups(size) as names, Daemon("cgroups: {include: ['pmustatd-bench-*'], presets: []}") as daemon:
        for _ in range(ROUNDS):
            run(PROGRAMS / "bench_switches", 0.05, *(UNIFIED / name for name in names))
            time.sleep(0.11)
            before = cpu_ms()
            assert daemon.get("/metrics").body.count(b"\npmu_cgroup_cpu_seconds_total") == size
            real.append(cpu_ms() - before)
    simulated = [1000 * float(word) for word in run(PROGRAMS / "bench_cgroup_scrape", size).stdout.split()]
    return [size, spread(real, ".1f"), spread(simulated, ".1f")]


def measure(size):
    def switch_ns():
        return float(run(PROGRAMS / "bench_switches", SECONDS, *(UNIFIED / name for name in names)).stdout)

    def beside(tool):
        with tool(names) as pid:
            fds[tool] = len(os.listdir(f"/proc/{pid}/fd"))
            return switch_ns()

    fds = {}
    with cgroups(size) as names:
        rounds = [[switch_ns(), *map(beside, (plain_perf, without_the_key, ours, perf))] for _ in range(ROUNDS)]
    return [size, spread([each[0] for each in rounds], ".0f"),
            *(spread([each[i] / each[0] for each in rounds]) for i in (1, 2, 3, 4)),
            spread([(each[3] - each[0]) / (each[4] - each[0] or 1) for each in rounds]), f"{fds[ours]} / {fds[perf]}"]


resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the cgroups are removed
print_table("A context switch between cgroups, relative to one while nothing counts",
            ["Cgroups", "Nothing counts, ns", "perf stat -a", "pmustatd, key absent", "pmustatd's program",
             "perf stat --for-each-cgroup", "Added, ours / perf's", "fds, ours / perf's"], map(measure, SIZES))
print_table("The CPU time of a scrape, in ms", ["Cgroups", "Real, CPU time only", "Simulated, with top-down"],
            map(measure_scrape, SIZES[-1:]))
