"""All three programs count the same events at the same time, on this host."""
import contextlib
import http.client
import json
import re
import subprocess
import time
from pathlib import Path

from harness import Daemon, fetch, free_port, run, wait_for
from harness.process import stop
from harness.usage import cpu_seconds, memory_bytes

from .report import QUICK, print_table, spread

ROUNDS, SECONDS, LOAD_SECONDS = (1, 2, 1) if QUICK else (7, 10, 3)
SOFTWARE = ["page-faults", "minor-faults", "major-faults", "context-switches", "cpu-migrations"]
# As Prometheus sends them.
HEADERS = {"Accept-Encoding": "gzip", "Accept": "text/plain;version=0.0.4"}
# Each program gets its own mounts. node_exporter looks under debugfs.
WITH_TRACEFS = ["unshare", "--mount", "sh", "-c",
                'mount -t tracefs none /sys/kernel/tracing; mount -t debugfs none /sys/kernel/debug; exec "$@"', "sh"]


def tracepoints(count):
    """Ones that seldom fire, since the cost of reading is what is compared."""
    paths = run(*WITH_TRACEFS, "find", "/sys/kernel/tracing/events", "-name", "id", status=None).stdout.split()
    names = sorted(":".join(Path(path).parts[-3:-1]) for path in paths)
    return [name for name in names if re.match(r"(ext4|jbd2|compaction|vmscan|oom):", name)][:count]


class Peers(contextlib.ExitStack):
    def __init__(self, events):
        super().__init__()
        self.events = events

    def start(self, *command):
        process = subprocess.Popen([*WITH_TRACEFS, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.callback(stop, process)
        return process

    def start_all(self):
        def node_exporter_answers():
            with contextlib.suppress(ConnectionError):
                return fetch(self.ports["node_exporter"], "/metrics").body

        config = json.dumps({"presets": [], "groups": [{"name": "all", "events": self.events}]})
        ours = self.enter_context(Daemon(config, prefix=WITH_TRACEFS))
        self.ports = {"ours": ours.port, "node_exporter": free_port()}
        self.processes = {"ours": ours, "node_exporter": self.start(
            "prometheus-node-exporter", f"--web.listen-address=127.0.0.1:{self.ports['node_exporter']}",
            "--collector.disable-defaults", "--collector.perf", "--web.disable-exporter-metrics",
            *(f"--collector.perf.tracepoint={name}" for name in self.events if ":" in name))}
        self.processes["perf"] = self.start("perf", "stat", "-a", "-A", "-I", "1000", "-e", ",".join(self.events))
        theirs = set(re.findall(rb"^(node_perf_\w+)\{", wait_for(node_exporter_answers, "node_exporter"), re.MULTILINE))
        assert len(theirs) >= len(ours.scrape().label_values("pmu_events_total", "event")) == len(self.events)
        self.connections = [self.enter_context(contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)))
                            for port in self.ports.values()]
        time.sleep(2)

    def scrape(self, pause=0):
        for connection in self.connections:
            connection.request("GET", "/metrics", headers=HEADERS)
            assert connection.getresponse().read()
            time.sleep(pause)

    def cpu_per_second(self):
        before = {name: cpu_seconds(process) for name, process in self.processes.items()}
        for _ in range(SECONDS):
            self.scrape(0.5)  # apart, so that neither finds the CPUs woken by the other
        assert self.processes["perf"].poll() is None
        return {name: (cpu_seconds(process) - before[name]) / SECONDS for name, process in self.processes.items()}

    def scrapes_per_cpu_second(self, name):
        before = cpu_seconds(self.processes[name])
        report = run("wrk", "-t1", "-c32", f"-d{LOAD_SECONDS}s", "-H", "Accept-Encoding: gzip",
                     f"http://127.0.0.1:{self.ports[name]}/metrics").stdout
        assert "Non-2xx" not in report
        return int(re.search(r"(\d+) requests in", report)[1]) / (cpu_seconds(self.processes[name]) - before)


def measure(events):
    with Peers(events) as peers:
        peers.start_all()
        rounds = [peers.cpu_per_second() for _ in range(ROUNDS)]
        ratios = [min(each["node_exporter"], each["perf"]) / each["ours"] for each in rounds]
        yield [f"CPU at one scrape a second, {len(events)} events, ms",
               *(spread([1000 * each[name] for each in rounds]) for name in peers.processes),
               spread(ratios, ".1f") + " times less"]
        if len(events) == len(SOFTWARE):
            return
        for _ in range(20 if QUICK else 1000):
            peers.scrape()
        ours, theirs = (memory_bytes(peers.processes[name], "Pss") / 2**20 for name in peers.ports)
        yield ["PSS after 1,000 scrapes, MiB", f"{ours:.1f}", f"{theirs:.1f}", "", f"{ours / theirs:.2f} of theirs"]
        rounds = [[peers.scrapes_per_cpu_second(name) for name in peers.ports] for _ in range(ROUNDS)]
        yield ["scrapes per CPU-second under wrk", *(spread(values, ",.0f") for values in zip(*rounds)), "",
               spread([ours / theirs for ours, theirs in rounds], ".0f") + " times more"]


def main():
    rows = [*measure(SOFTWARE), *measure(SOFTWARE + tracepoints(3 if QUICK else 59))]
    print_table("Beside the peers",
                ["Measure", "pmustatd", "node_exporter", "perf stat", "Against the better peer"], rows)
