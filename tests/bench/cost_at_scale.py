"""Large hosts: in simulation, and on the lab."""
import json
import re

from harness import BINARY, Lab, run

from .report import QUICK, print_table, spread

ROUNDS, SECONDS = (1, 2) if QUICK else (5, 20)


def simulate(n_cpus, n_events, caches):
    return json.loads(run(BINARY.parent / "tests/bench/bench_scale", n_cpus, n_events, caches).stdout)


def growth(title, small, large, caches):
    pairs = [(simulate(*small, caches), simulate(*large, caches)) for _ in range(ROUNDS)]
    return [f"{title}, {caches} caches",
            *(spread([b[key] / a[key] for a, b in pairs], ".1f") for key in ("start-up", "tick", "render", "memory"))]


def simulated_host(n_cpus):
    result = simulate(n_cpus, 0, "warm" if QUICK else "cold")
    return [f"simulated, {n_cpus} CPUs", f"{result['calls'] / 10:.1f}", f"{result['interrupts'] / 10:.1f}",
            f"{100 * result['share']:.3f}%", f"{1000 * result['wait']:.0f} ms"]


def lab_host(n_cpus):
    seen = Lab("spr", cpus=n_cpus).run(f"""
        start_daemon
        sleep 1
        record before grep CAL: /proc/interrupts
        scrape metrics
        scrape_often metrics 1 {SECONDS}
        record after grep CAL: /proc/interrupts
        /usr/bin/strace -y -s 0 -o /run/trace -p $daemon 2>/run/strace &
        wait_until grep attached /run/strace
        sleep {SECONDS // 2}
        kill $!
        wait $! || true
        record calls grep -c perf_event /run/trace
        record switches grep -c PERF_EVENT_IOC_ENABLE /run/trace
    """)
    first, last = seen.scrapes("metrics")
    interrupts = [sum(map(int, re.findall(r"\d+", seen.output(name)))) for name in ("before", "after")]
    ticks = 10 * (seen["after"].start - seen["before"].start)
    # The shell's notice that strace was terminated may come first.
    calls, switches = (int(seen.output(name).split()[-1]) for name in ("calls", "switches"))
    return [f"lab, {n_cpus} CPUs", f"{calls / switches:.1f}",
            f"{(interrupts[1] - interrupts[0]) / ticks / (n_cpus - 1):.1f}",
            f"{100 * last.rate(first, 'process_cpu_seconds_total') / n_cpus:.3f}%",
            f"{1000 * max(record.end - record.start for record in seen.all('metrics')):.0f} ms"]


def main():
    cases = [("CPUs, 102 to 1,024", (102, 0), (1024, 0)), ("events, 24 to 240", (64, 24), (64, 240))]
    print_table("Ten times the size costs this many times as much", ["Of", "Start-up", "Tick", "Render", "Memory"],
                [growth(*case, caches) for case in cases for caches in (["warm"] if QUICK else ["cold", "warm"])])
    print_table("The default config on a Sapphire Rapids",
                ["Host", "Calls per CPU per tick", "Interrupts per CPU per tick", "Share of the host", "Longest wait"],
                [*map(simulated_host, [8] if QUICK else [8, 64, 512, 1024]), *map(lab_host, [2] if QUICK else [4, 64])])
