"""Compares the daemon's numbers with the lab's right answers, at the tolerances that the project promises."""
import re
from dataclasses import dataclass

import pytest

from .metrics import Metrics

IPC_TOLERANCE = 0.001  # relative
FLOPS_TOLERANCE = 0.01  # relative
SHARE_TOLERANCE = 0.01  # absolute

LEVEL_1 = ["retiring", "bad_speculation", "frontend_bound", "backend_bound", "smt_contention"]


def true_flops(truth):
    """Maps each precision to operations per second. `truth` is one of `Lab.truth["cpus"]`."""
    by_precision = {precision: truth[f"flops_{precision}"] for precision in ("double", "single", "half")
                    if f"flops_{precision}" in truth}
    return by_precision or ({"mixed": truth["flops"]} if "flops" in truth else {})


def flops_in(events):
    """The operations that some counts of the workload's events stand for, by the vendors' definitions."""
    bits = {"HALF": 16, "SINGLE": 32, "DOUBLE": 64}
    total = 0
    for name, count in events.items():
        if packed := re.fullmatch(r"FP_ARITH_\w+\.(\d+)B_PACKED_(\w+)", name):
            total += count * int(packed[1]) / bits[packed[2]]
        elif name.startswith(("FP_ARITH_", "fp_ret_sse_avx_ops.")):
            total += count * (2 if "COMPLEX" in name else 1)
    return total


def true_shares(truth):
    return {category: truth[category] for category in LEVEL_1 if category in truth}


def by_label(metrics, name, label, **labels):
    return {value: metrics.value(name, **labels, **{label: value})
            for value in metrics.label_values(name, label, **labels)}


@dataclass
class Span:
    """What a Prometheus would make of two scrapes."""
    first: Metrics
    last: Metrics

    @property
    def seconds(self):
        return self.last.time - self.first.time

    def increase(self, name, /, **labels):
        return self.last.increase(self.first, name, **labels)

    def rate(self, name, /, **labels):
        return self.last.rate(self.first, name, **labels)

    def rates_by(self, name, label, /, **labels):
        return {value: self.rate(name, **labels, **{label: value})
                for value in self.last.label_values(name, label, **labels)}

    def shares(self, name, cpu):
        """Maps each category of a family of slots to its share of all slots."""
        return {category: rate / self.rate("pmu_slots_total", cpu=cpu)
                for category, rate in self.rates_by(name, "category", cpu=cpu).items()}

    def coverage(self, group, **labels):
        return self.rate("pmu_group_running_seconds_total", group=group, **labels)


def check_ipc_gauge(metrics, truth, tolerance=IPC_TOLERANCE):
    measured = metrics.value("pmu_instructions_per_cycle", cpu=truth["cpu"])
    assert measured == pytest.approx(truth["ipc"], rel=tolerance), f"IPC on CPU {truth['cpu']}"


def check_flops_gauge(metrics, truth, tolerance=FLOPS_TOLERANCE):
    """Where the truth has no FLOPS, there must be no series."""
    measured = by_label(metrics, "pmu_flops_per_second", "precision", cpu=truth["cpu"])
    assert measured == pytest.approx(true_flops(truth), rel=tolerance), f"FLOPS on CPU {truth['cpu']}"


def check_topdown_gauge(metrics, truth, tolerance=SHARE_TOLERANCE):
    measured = by_label(metrics, "pmu_topdown_ratio", "category", cpu=truth["cpu"])
    assert measured == pytest.approx(true_shares(truth), abs=tolerance), f"top-down on CPU {truth['cpu']}"


def check_ipc(span, truth, tolerance=IPC_TOLERANCE):
    """Checks the counters over the span and the gauge at its end, as do the next two."""
    cpu = truth["cpu"]
    measured = span.rate("pmu_instructions_total", cpu=cpu) / span.rate("pmu_cycles_total", cpu=cpu)
    assert measured == pytest.approx(truth["ipc"], rel=tolerance), f"IPC from the counters of CPU {cpu}"
    check_ipc_gauge(span.last, truth, tolerance)


def check_flops(span, truth, tolerance=FLOPS_TOLERANCE):
    cpu = truth["cpu"]
    measured = span.rates_by("pmu_flops_total", "precision", cpu=cpu)
    assert measured == pytest.approx(true_flops(truth), rel=tolerance), f"FLOP counters of CPU {cpu}"
    check_flops_gauge(span.last, truth, tolerance)


def check_topdown(span, truth, tolerance=SHARE_TOLERANCE):
    cpu = truth["cpu"]
    measured = span.shares("pmu_topdown_slots_total", cpu)
    assert measured == pytest.approx(true_shares(truth), abs=tolerance), f"slot counters of CPU {cpu}"
    assert not measured or sum(measured.values()) == pytest.approx(1, abs=1e-6)
    check_topdown_gauge(span.last, truth, tolerance)


def check_headline_metrics(span, truth):
    check_ipc(span, truth)
    check_flops(span, truth)
    check_topdown(span, truth)


def check_no_counter_falls(scrapes):
    """Not even across scrapes in which it is absent."""
    for index, later in enumerate(scrapes):
        for earlier in scrapes[:index]:
            assert later.fallen_since(earlier) == []
