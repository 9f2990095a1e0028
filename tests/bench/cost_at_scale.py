"""Large hosts: in simulation, and on the lab."""
import json
import re

from harness import BINARY, Lab, run

from .report import QUICK, print_table, spread

ROUNDS, SECONDS = (1, 2) if QUICK else (3, 20)


def simulate(n_cpus, n_events, caches, workload="steady"):
    return json.loads(run(BINARY.parent / "tests/bench/bench_scale", n_cpus, n_events, caches, workload).stdout)


def growth(title, small, large, caches):
    pairs = [(simulate(*small, caches), simulate(*large, caches)) for _ in range(ROUNDS)]
    return [f"{title}, {caches} caches",
            *(spread([b[key] / a[key] for a, b in pairs], ".1f") for key in ("start-up", "tick", "render", "memory"))]


def simulated_host(n_cpus, workload):
    result = simulate(n_cpus, 0, "warm" if QUICK else "cold", workload)
    return [f"simulated, {n_cpus} CPUs, {workload}", f"{result['interrupts']:.1f}", f"{result['kernel turns']:.0f}",
            f"{100 * result['share']:.3f}%", f"{100 * result['barrier']:.2f}%", f"{1000 * result['wait']:.0f} ms"]


def lab_host(n_cpus):
    seen = Lab("spr", cpus=n_cpus).run(f"""
        start_daemon
        sleep 5
        record before grep CAL: /proc/interrupts
        scrape metrics
        scrape_often metrics 1 {SECONDS}
        record after grep CAL: /proc/interrupts
    """)
    first, last = seen.scrapes("metrics")
    interrupts = [sum(map(int, re.findall(r"\d+", seen.output(name)))) for name in ("before", "after")]
    seconds = seen["after"].start - seen["before"].start
    return [f"lab, {n_cpus} CPUs, steady", f"{(interrupts[1] - interrupts[0]) / seconds / (n_cpus - 1):.1f}", "",
            f"{100 * last.rate(first, 'process_cpu_seconds_total') / n_cpus:.3f}%", "",
            f"{1000 * max(record.end - record.start for record in seen.all('metrics')):.0f} ms"]


def cost_of_yielding():
    """The lab's clock counts instructions. The first profiled job attaches more hooks."""
    states = ["off", "on", "after"]
    seen = Lab("spr", cpus=2).run(f"""
        for state in {" ".join(states)}; do
            start_daemon --config.file $state.yaml
            [ $state != after ] || /usr/bin/perf stat -o /dev/null -e branches sleep 0.5
            sleep 5
            for wait in 0 {SECONDS}; do sleep $wait; record $state cat /proc/$daemon/schedstat; done
            record switch-$state {BINARY.parent}/tests/bench/bench_switches 0.1 /sys/fs/cgroup
            stop_daemon
        done
    """, {f"{state}.yaml": f"yield: {state != 'off'}".lower() for state in states})
    rows = []
    for state, title in zip(states, ["`yield: false`", "the default", "the default, after a profiled job"]):
        first, last = seen.all(state)
        rate = (int(last.output.split()[0]) - int(first.output.split()[0])) / (last.start - first.start)
        rows.append([title, f"{rate:,.0f}", seen.output(f"switch-{state}").strip()])
    print_table("While nobody profiles, in instructions", ["Config", "The daemon, a second", "A context switch"], rows)


def main():
    cases = [("CPUs, 102 to 1,024", (102, 0), (1024, 0)), ("events, 24 to 240", (64, 24), (64, 240))]
    print_table("Ten times the size costs this many times as much", ["Of", "Start-up", "Tick", "Render", "Memory"],
                [growth(*case, caches) for case in cases for caches in (["warm"] if QUICK else ["cold", "warm"])])
    hosts = [(8, "steady"), (8, "idle"), (64, "steady"), (256, "steady"), (1024, "steady"), (256, "hidden"),
             (1024, "hidden")]
    print_table("The default config on a Sapphire Rapids",
                ["Host", "Interrupts per CPU-second", "Turns of the kernel's", "Share of the host",
                 "A job with barriers loses", "Longest wait"],
                [*(simulated_host(*host) for host in hosts[:2 if QUICK else None]),
                 *map(lab_host, [2] if QUICK else [4, 64])])
    if not QUICK:
        cost_of_yielding()
