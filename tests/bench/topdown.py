"""What the top-down presets cost beside `perf stat -M` on the lab, and what catalogs cost on this host."""
import json
import re
import resource
import tempfile
from pathlib import Path

from harness import BINARY, Daemon, Lab, linux_source, pmustatd, run
from harness.topdown import truth
from harness.usage import memory_bytes

from .report import QUICK, print_table, spread

CPUS, SECONDS, ROUNDS = (2, 3, 1) if QUICK else (4, 15, 5)
DEFAULTS = "ipc, flops, topdown, system"
PRESETS = {"default": DEFAULTS, "bottleneck": f"{DEFAULTS}, bottleneck", "topdown_tree": f"{DEFAULTS}, topdown_tree"}
WHOLE_TREE = ",".join(f"TopdownL{level}" for level in range(1, 7))


def on_the_lab():
    """Each is read once a second. The kernel's rotation is not in perf's own time, but shows in the interrupts."""
    seen = Lab("spr", truth("spr-memory").workload, cpus=CPUS, kernel="6.12").run(f"""
        usage() {{ cat /proc/$1/schedstat; ls /proc/$1/fd | wc -l; grep -E 'LOC|CAL' /proc/interrupts; }}
        watch() {{ # NAME PID COMMAND
            sleep 8
            record $1 usage $2
            for _ in $(seq {SECONDS}); do sleep 1; $3 >/dev/null; done
            record $1 usage $2
        }}
        watch nothing $$ true
        for name in {" ".join(PRESETS)}; do
            start_daemon --config.file $name.yaml
            watch $name $daemon "get /metrics"
            stop_daemon
        done
        ulimit -n 65536
        ./perf stat -a -A -I 1000 -M {WHOLE_TREE} -o /dev/null &
        watch perf $! true
        kill $!
    """, {"perf": linux_source.perf(), **{f"{name}.yaml": f"presets: [{text}]" for name, text in PRESETS.items()}})

    def usage(name):
        (first, last), figures = seen.all(name), []
        for record in (first, last):
            schedstat, fds, *interrupts = record.output.splitlines()
            figures.append((int(schedstat.split()[0]), sum(map(int, re.findall(r"\b\d+\b", " ".join(interrupts))))))
        seconds = last.start - first.start
        return [(after - before) / seconds / CPUS for before, after in zip(*figures)] + [int(fds) / CPUS]

    quiet = usage("nothing")[1]
    for name in [*PRESETS, "perf"]:
        instructions, interrupts, fds = usage(name)
        yield [name, f"{instructions / 1e3:,.0f}", f"{interrupts - quiet:.0f}", f"{fds:.0f}"]


def check_seconds(config, cpu="sapphirerapids"):
    """CPU time, which others on the machine do not add to."""
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    pmustatd("check", "--cpu", cpu, "--config.file", config)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


def catalog_rows(directory):
    """The daemon takes this host's CPU, so it is given the files of a Sapphire Rapids under a mapfile for any."""
    tree = linux_source.pmu_events()
    for name, text in {"none": "{}", "tree": f"catalogs: [{tree}]",
                       "metrics": f"{{catalogs: [{tree}], vendor_metrics: '*'}}"}.items():
        (directory / name).write_text(text)
    for name, title in [("tree", "Linux's catalog"), ("metrics", "the same, and all of its metrics")]:
        yield [f"start-up, CPU seconds more: {title}",
               spread([check_seconds(directory / name) - check_seconds(directory / "none") for _ in range(ROUNDS)])]

    (directory / "any").mkdir()
    (directory / "any/mapfile.csv").write_text("Family-model,Version,Filename,EventType\n.*,v1,cpu,core\n")
    (directory / "any/cpu").symlink_to(tree / "arch/x86/sapphirerapids")
    kept = []
    for config in ["{}", f"catalogs: [{directory}/any]"]:
        with Daemon(config) as daemon:
            kept.append(memory_bytes(daemon, "Anonymous"))
    yield ["memory that the daemon keeps of it, MiB", f"{(kept[1] - kept[0]) / 2**20:.1f}"]

    for i in range(60):
        (directory / f"{i}.json").write_text(json.dumps(
            [{"EventName": f"E{j}.OF{i}", "EventCode": "0x1", "UMask": "0x1"} for j in range(5000)]))
    for n in (6, 60):
        (directory / f"{n}-catalogs").write_text(json.dumps({"catalogs": [f"{i}.json" for i in range(n)]}))
        peak = run("/usr/bin/time", "-f", "%M", BINARY, "check", "--cpu", "haswell", "--config.file",
                   directory / f"{n}-catalogs").stderr.split()[-1]
        yield [f"{n} catalogs of 5,000 events: peak MiB", f"{int(peak) / 1024:.0f}"]
    # Ten short runs beside each long one, so that both meet as much of the machine's noise.
    few, many = zip(*[(sum(check_seconds(directory / "6-catalogs", "haswell") for _ in range(10)) / 10,
                       check_seconds(directory / "60-catalogs", "haswell")) for _ in range(ROUNDS)])
    yield ["the same: CPU seconds", f"{spread(few)}; {spread(many)}"]
    yield ["the second over the first", spread([b / a for a, b in zip(few, many)], ".1f")]


def main():
    print_table("For each CPU of the lab's Sapphire Rapids",
                ["Counting", "Own instructions a second, thousands", "Interrupts a second", "Open files"],
                list(on_the_lab()))
    with tempfile.TemporaryDirectory() as name:
        print_table("Catalogs", ["Measure", "Result"], list(catalog_rows(Path(name))))


if __name__ == "__main__":
    main()
