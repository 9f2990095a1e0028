"""The lab's bursty workload, with phases that the anchors do not see."""
import re
import tempfile
from pathlib import Path

from .lab import Lab
from .paths import ROOT

ANCHORS = r"INST_RETIRED\.ANY|CPU_CLK_UNHALTED\.THREAD"
DOUBLE_WEIGHTS = {"SCALAR": 1, "128B_PACKED": 2, "256B_PACKED": 4, "512B_PACKED": 8}


def write_workload(directory, machine, kind):
    """Some events, or all, are kept at their first rate."""
    kept = {"steady": r"\S+", "periodic": "none"}.get(kind, ANCHORS)
    text = (ROOT / "tests/lab/workloads" / machine / "bursty.ini").read_text().split("[cpu expect]")[0]
    if "no half" in kind:
        text = re.sub(r"^(\S+_HALF += event=\S+ +).*$", r"\g<1>0 0", text, flags=re.MULTILINE)
    path = Path(directory) / "workload.ini"
    path.write_text(re.sub(rf"^((?:{kept}) += event=\S+ +)(\S+) +\S+$", r"\1\2 \2", text, flags=re.MULTILINE))
    return path


def double_flops_windows(kind, period_ms, n_windows):
    """Runs the daemon with no config on Sapphire Rapids. The period has to divide 10 s.

    Returns each CPU's windows of 10 s (truth, estimate, served error), interrupts per CPU-second, and the scrapes."""
    with tempfile.TemporaryDirectory() as directory:
        lab = Lab("spr", write_workload(directory, "spr", kind), period_ms=period_ms)
        truths = [sum(weight * cpu["events_per_second"][f"FP_ARITH_INST_RETIRED.{width}_DOUBLE"]
                      for width, weight in DOUBLE_WEIGHTS.items()) for cpu in lab.truth["cpus"]]
        seen = lab.run(f"""
            start_daemon
            sleep 10
            record before grep CAL: /proc/interrupts
            scrape metrics
            scrape_often metrics {n_windows} 10
            record after grep CAL: /proc/interrupts
        """)
    scrapes = seen.scrapes("metrics")
    runs = [{"windows": [(truth * (last.time - first.time),
                          last.increase(first, "pmu_flops_total", cpu=cpu, precision="double"),
                          last.value("pmu_estimate_error_ratio", cpu=cpu, metric="flops_double"))
                         for first, last in zip(scrapes, scrapes[1:])]}
            for cpu, truth in enumerate(truths)]
    before, after = (sum(map(int, re.findall(r"\d+", seen.output(name)))) for name in ("before", "after"))
    # The CPU that the daemon runs on needs no interrupt.
    return runs, (after - before) / (seen["after"].start - seen["before"].start) / (lab.cpus - 1), scrapes
