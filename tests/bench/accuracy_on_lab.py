"""Each estimator has one CPU of a lab guest, and all estimate the same event at the same time."""
import concurrent.futures
import json
import tempfile

from harness import BINARY, Lab
from harness.events import encode
from harness.phases import double_flops_windows, write_workload

from .report import QUICK

N_WINDOWS = 1 if QUICK else 6
WIDTHS = ["512B_PACKED", "256B_PACKED", "128B_PACKED", "SCALAR"]

# For each machine: its CPU, and two turns' worth of events. The first is the one that is judged.
MACHINES = {
    "spr": ("sapphirerapids", [*(f"FP_ARITH_INST_RETIRED.{width}_DOUBLE" for width in WIDTHS),
                               *(f"FP_ARITH_INST_RETIRED.{width}_SINGLE" for width in WIDTHS),
                               *(f"FP_ARITH_INST_RETIRED2.{width}_HALF" for width in WIDTHS)]),
    "haswell": ("haswell", ["AVX_INSTS.ALL", "INST_RETIRED.X87", "UOPS_ISSUED.ANY", "UOPS_RETIRED.RETIRE_SLOTS",
                            "BR_INST_RETIRED.ALL_BRANCHES", "BR_MISP_RETIRED.ALL_BRANCHES", "LONGEST_LAT_CACHE.MISS",
                            "IDQ_UOPS_NOT_DELIVERED.CORE"]),
}
# Each period divides a window, so that a window's truth does not depend on where it starts.
WORKLOADS = [("steady", 200), *(("periodic", ms) for ms in (10, 200, 1000, 10000)), ("hidden phases", 200),
             ("hidden phases", 1000)]


def daemon_windows(scrapes):
    return [(last.time - first.time, last.increase(first, "pmu_judged_total"),
             last.value("pmu_estimate_error_ratio", metric="judged"))
            for first, last in zip(scrapes, scrapes[1:])]


def perf_windows(output, code):
    rows = [line.split(",") for line in output.splitlines() if f",{code}," in line][:N_WINDOWS]
    times = [0, *(float(row[0]) for row in rows)]
    return [(end - start, float(row[1]), None) for start, end, row in zip(times, times[1:], rows)]


def run_guest(machine, kind, period_ms):
    cpu, events = MACHINES[machine]
    codes = [f"r{config:x}" for config, _ in encode(cpu, events).values()]
    config = {"presets": [], "groups": [{"name": "all", "events": events}],
              "metrics": [{"name": "judged", "type": "counter", "expr": events[0]}]}
    files = {f"{name}.yaml": json.dumps({**config, "cpus": number, "multiplex": name})
             for number, name in enumerate(["timer", "kernel"])}
    with tempfile.TemporaryDirectory() as directory:
        lab = Lab(machine, write_workload(directory, machine, kind), period_ms=period_ms)
        truths = [truth["events_per_second"][events[0]] for truth in lab.truth["cpus"]]
        seen = lab.run(f"""
            PORT=1 start_daemon --config.file kernel.yaml --web.listen-address 127.0.0.1:1
            start_daemon --config.file timer.yaml
            sleep {0 if QUICK else 10}
            /usr/bin/perf stat -C 2 -x, -I 10000 --interval-count {N_WINDOWS} -o /run/perf \\
                -e cycles,instructions,{",".join(codes)} &
            perf=$!
            {BINARY.parent}/tests/bench/bench_fixed_slices "$(cat timer.yaml)" 3 {N_WINDOWS} >/run/fixed &
            fixed=$!
            for window in $(seq 0 {N_WINDOWS}); do
                [ $window = 0 ] || sleep 10
                scrape ours
                record kernel wget -q -O - http://127.0.0.1:1/metrics
            done
            wait $perf $fixed
            record perf cat /run/perf
            record fixed grep -F {events[0]} /run/fixed
        """, files)
    measured = {"ours": daemon_windows(seen.scrapes("ours")), "kernel": daemon_windows(seen.scrapes("kernel")),
                "perf stat": perf_windows(seen.output("perf"), codes[0]),
                "fixed slices": [(10, float(line.split()[1]), None)
                                 for line in seen.output("fixed").splitlines()]}
    return [{"kind": f"{machine}, {kind}", "estimator": name,
             "windows": [(truth * seconds, count, error) for seconds, count, error in windows]}
            for truth, (name, windows) in zip(truths, measured.items())]


def measure():
    cases = [(machine, *workload) for machine in MACHINES for workload in WORKLOADS]
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        guests = pool.map(lambda case: run_guest(*case), cases[:1] if QUICK else cases)
        return [each for runs in guests for each in runs]


def measure_default_config():
    for period_ms in [200] if QUICK else [40, 200, 1000]:
        yield period_ms, *double_flops_windows("hidden phases, no half", period_ms, N_WINDOWS)[:2]
