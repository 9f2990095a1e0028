"""What 1,000 hosts cost a real Prometheus with the shipped rules, at each `aggregate`. docs/fleet.md has the method."""
import contextlib
import functools
import http.server
import shutil
import signal
import tempfile
import threading
import time
from pathlib import Path

from harness import BINARY, Prometheus, run, wait_for
from harness.dashboards import RULE_FILES

from .report import QUICK, print_table

FLEET = 1000
HOSTS = {"cpu": 40, "core": 80, "numa": 500, "socket": 500, "host": 500}
INTERVAL = 1 if QUICK else 30
# The rules have no rates to work on for the first 75 s, and a target's first scrape takes up to an interval.
WARM_UP_SECONDS, MEASURED_SECONDS = 75 + 2 * INTERVAL, (1 if QUICK else 3) * INTERVAL


@functools.cache
def series_of(level):
    """Each series of a simulated host, with its value and its rise per second."""
    scrapes = run(BINARY.parent / "tests/bench/bench_fleet_host", f"aggregate: {level}").stdout.split("\f")
    first, second = (dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#") for text in scrapes)
    return [(name, float(value), (float(value) - float(first[name])) / 15 if "_total" in name else 0)
            for name, value in second.items()]


@functools.lru_cache(maxsize=len(HOSTS))
def page(level, seconds):
    return "".join(f"{name} {value + seconds * rise}\n" for name, value, rise in series_of(level)).encode()


class Hosts(http.server.BaseHTTPRequestHandler):
    """Every host of a level is this one, at /LEVEL."""
    start = time.monotonic()

    def do_GET(self):
        body = page(self.path[1:], int(time.monotonic() - self.start))
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def start_prometheus(stack, port, level, n_hosts):
    """Returns it, and a function that takes its rules away."""
    # The time at which a group of rules runs follows from its file's name, and these should not all run at once.
    directory = stack.enter_context(tempfile.TemporaryDirectory())
    files = [Path(shutil.copy(path, directory)) for path in RULE_FILES]
    targets = [{"targets": [f"127.0.0.1:{port}"], "labels": {"instance": f"node{index:04}.example.org:10380"}}
               for index in range(n_hosts)]
    prometheus = stack.enter_context(Prometheus(rule_files=files, interval=f"{INTERVAL}s",
                                                job={"static_configs": targets, "metrics_path": f"/{level}"}))

    def remove_rules():
        errors = [rule["lastError"] for group in prometheus.api("rules")["groups"] for rule in group["rules"]
                  if rule["health"] == "err"]
        assert not errors, errors
        for path in files:
            path.write_text("groups: []")
        prometheus.process.send_signal(signal.SIGHUP)
        wait_for(lambda: not prometheus.api("rules")["groups"], "the rules to go")
    return prometheus, remove_rules


def usage(prometheus):
    own = dict(line.split(" ", 1) for line in prometheus.own_metrics().splitlines() if line[0] != "#")
    return [float(own[name]) for name in ("prometheus_tsdb_head_series", "process_resident_memory_bytes",
                                          "process_cpu_seconds_total")]


def measure(servers):
    """For each, its series, its resident bytes and the cores that it uses. Other work does not add to CPU time."""
    before = {level: usage(prometheus) for level, prometheus in servers.items()}
    time.sleep(MEASURED_SECONDS)
    after = {level: usage(prometheus) for level, prometheus in servers.items()}
    return {level: (*after[level][:2], (after[level][2] - before[level][2]) / MEASURED_SECONDS) for level in servers}


def main():
    hosts = {"cpu": 1, "host": 2} if QUICK else HOSTS
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hosts))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        for level in hosts:
            series_of(level)
        started = {level: start_prometheus(stack, server.server_port, level, n_hosts)
                   for level, n_hosts in {**hosts, "empty": 0}.items()}
        servers = {level: prometheus for level, (prometheus, _) in started.items()}

        time.sleep(0 if QUICK else WARM_UP_SECONDS)
        for level, n_hosts in hosts.items():
            ready = "up == 1" if QUICK else "instance:pmu_ipc:ratio_rate1m"
            wait_for(lambda: len(servers[level].query(ready)) == n_hosts, f"{ready} for every host", interval=1)
        with_rules = measure(servers)
        for _, remove_rules in started.values():
            remove_rules()
        without = measure(servers)

    rows = []
    for level, n_hosts in hosts.items():
        series, memory, cores, _, _, scraping = (
            empty + (full - empty) * FLEET / n_hosts
            for full, empty in zip(with_rules[level] + without[level], with_rules["empty"] + without["empty"]))
        rows.append([f"`{level}`", n_hosts, f"{len(series_of(level)):,}", f"{series:,.0f}",
                     f"{memory / 2**30:.1f} GiB", f"{(cores - scraping) * INTERVAL:.1f} s", f"{cores:.2f}"])
    print_table(f"{FLEET:,} hosts of 128 CPUs, scraped and evaluated every {INTERVAL} s",
                ["`aggregate`", "Hosts run", "Series a host serves", "Series", "Memory", "Rule time", "Cores"], rows)


main()
