"""How far four estimators are from the truth, in simulation and on the lab. Writes build/accuracy.svg."""
import collections
import json
import math
import statistics

from harness import BINARY, run

from . import accuracy_on_lab
from .plot import write_plot
from .report import QUICK, print_table

# The estimator is tuned on seeds below 100.
FIRST_SEED, N_SEEDS = 1000, 1 if QUICK else 16
LAB_CLOCK = 1e-4  # a window's length is known to a millisecond
ESTIMATORS = ["ours", "kernel", "perf stat", "fixed slices"]


def errors(runs, length):
    """The relative error of each span of `length` windows. A window is a truth, an estimate and a served error."""
    spans = [each["windows"][i:i + length] for each in runs for i in range(0, len(each["windows"]), length)]
    return [abs(sum(window[1] for window in span) / sum(window[0] for window in span) - 1) for span in spans]


def mean_and_worst(runs, length):
    found = errors(runs, length)
    return f"{100 * statistics.mean(found):.2f} / {100 * max(found):.2f}"


def judge_served_errors(runs, column=0, rounding=1e-6):
    """The served error is of double precision in column 0, and of the sum of the precisions in column 3."""
    pairs = [(abs(window[column + 1] / window[column] - 1), window[column + 2] or 0)
             for each in runs for window in each["windows"]]
    honest = statistics.mean(real <= 2 * served + rounding for real, served in pairs)
    real, served = (math.sqrt(statistics.mean(value ** 2 for value in values)) for values in zip(*pairs))
    return f"{100 * honest:.0f}%" + (f", {served / real:.1f}" if real > 0.001 else "")


def print_served_errors(by_plan):
    print_table("Simulated: the truth is within twice the served error in this share of windows; and served / real",
                ["Workload", *(f"{plan}: {what}" for plan in by_plan for what in ("double", "sum"))],
                [[kind, *(judge_served_errors(kinds[kind]["ours"], column) for kinds in by_plan.values()
                          for column in (0, 3))]
                 for kind in by_plan["all groups"]])


def per_second(runs, what):
    return f"{statistics.mean(each[what + '_per_second'] for each in runs):.0f}"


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
    runs = list(map(json.loads, output.splitlines()))
    by_plan = {plan: group(each for each in runs if each["plan"] == plan)
               for plan in dict.fromkeys(each["plan"] for each in runs)}
    kinds, no_half = by_plan["all groups"], by_plan["no half precision"]
    print_errors("Simulated", kinds, [1, 6])
    print_errors("Simulated, no half precision", {kind: no_half[kind] for kind in no_half if "hidden" in kind}, [1])
    print_table("Simulated: our rotation, a second", ["Workload", "Switches", "Interrupts"],
                [[kind, per_second(runs["ours"], "switches"), per_second(runs["ours"], "interrupts")]
                 for kind, runs in kinds.items()])
    print_served_errors(by_plan)
    write_plot(BINARY.parent / "accuracy.svg",
               {kind: {name: statistics.mean(errors(runs[name], 1)) for name in ESTIMATORS}
                for kind, runs in kinds.items()})
    on_lab = group(accuracy_on_lab.measure())
    print_errors("Lab", on_lab, [1] if QUICK else [1, 6])
    print_table("Lab: the truth within twice the served error; and served / real", ["Workload", "ours"],
                [[kind, judge_served_errors(runs["ours"], rounding=LAB_CLOCK)] for kind, runs in on_lab.items()])
    print_table("Lab, spr with no config and no half precision: double precision in hidden phases",
                ["Period", "Mean / worst error in % over 10 s", "Within twice the served error",
                 "Interrupts per CPU-second"],
                [[f"{period_ms} ms", mean_and_worst(runs, 1), judge_served_errors(runs, rounding=LAB_CLOCK),
                  f"{interrupts:.1f}"]
                 for period_ms, runs, interrupts in accuracy_on_lab.measure_default_config()])


main()
