"""How far four estimators are from the truth, in simulation and on the lab. Writes build/accuracy.svg."""
import collections
import json
import statistics

from harness import BINARY, run

from . import accuracy_on_lab
from .plot import write_plot
from .report import QUICK, print_table

# The estimator is tuned on seeds below 100.
FIRST_SEED, N_SEEDS = 1000, 1 if QUICK else 32
ESTIMATORS = ["ours", "kernel", "perf stat", "fixed slices"]


def errors(runs, length):
    """The relative error of each span of `length` windows. A window is a truth, an estimate and a served error."""
    spans = [each["windows"][i:i + length] for each in runs for i in range(0, len(each["windows"]), length)]
    return [abs(sum(window[1] for window in span) / sum(window[0] for window in span) - 1) for span in spans]


def mean_and_worst(runs, length):
    found = errors(runs, length)
    return f"{100 * statistics.mean(found):.2f} / {100 * max(found):.2f}"


def judge_served_errors(runs):
    pairs = list(zip(errors(runs, 1), (window[2] or 0 for each in runs for window in each["windows"])))
    large = [pair for pair in pairs if pair[0] > 0.005]
    # Below a millionth, an error is that of rounding the counts.
    honest = statistics.mean(real <= 2 * served + 1e-6 for real, served in pairs)
    real, served = (statistics.median(values) for values in zip(*large)) if large else (0, 0)
    return [f"{100 * honest:.0f}%", f"{len(large)} of {len(pairs)}", f"{served / real:.1f}" if large else "-"]


def group(runs):
    kinds = collections.defaultdict(lambda: collections.defaultdict(list))
    for each in runs:
        kinds[each["kind"]][each["estimator"]].append(each)
    return kinds


def print_errors(title, kinds, lengths):
    for length in lengths:
        print_table(f"{title}: mean / worst error in % over {10 * length} s", ["Workload", *ESTIMATORS],
                    [[kind, *(mean_and_worst(runs[name], length) for name in ESTIMATORS)]
                     for kind, runs in kinds.items()])


def main():
    output = run(BINARY.parent / "tests/bench/bench_accuracy", FIRST_SEED, N_SEEDS, timeout=None).stdout
    kinds = group(map(json.loads, output.splitlines()))
    print_errors("Simulated", kinds, [1, 6])
    print_table("Simulated: switches, and the served error",
                ["Workload", "Switches a second, ours / kernel", "Truth within twice the served error",
                 "Windows off by over 0.5%", "Served / real error there", "Within twice, with the kernel's rotation"],
                [[kind, " / ".join(f"{statistics.mean(each['switches_per_second'] for each in runs[name]):.0f}"
                                   for name in ("ours", "kernel")), *judge_served_errors(runs["ours"]),
                  judge_served_errors(runs["kernel"])[0]]
                 for kind, runs in kinds.items()])
    write_plot(BINARY.parent / "accuracy.svg",
               {kind: {name: statistics.mean(errors(runs[name], 1)) for name in ESTIMATORS}
                for kind, runs in kinds.items()})
    print_errors("Lab", group(accuracy_on_lab.measure()), [1] if QUICK else [1, 6])


main()
