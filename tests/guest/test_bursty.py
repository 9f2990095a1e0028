"""Rotation must not lock on to a periodic job, whatever its period and duty."""
import dataclasses

import pytest

from harness import Lab
from harness.truth import Span, check_no_counter_falls

# Operations for each count, from Intel's descriptions of the events.
WEIGHTS = {
    "double": {"SCALAR_DOUBLE": 1, "128B_PACKED_DOUBLE": 2, "256B_PACKED_DOUBLE": 4, "512B_PACKED_DOUBLE": 8},
    "single": {"SCALAR_SINGLE": 1, "128B_PACKED_SINGLE": 4, "256B_PACKED_SINGLE": 8,
               "512B_PACKED_SINGLE": 16},
    "half": {"SCALAR_HALF": 1, "COMPLEX_SCALAR_HALF": 2, "128B_PACKED_HALF": 8, "256B_PACKED_HALF": 16,
             "512B_PACKED_HALF": 32},
}

# The workload's own; in step with one slice and with three; far shorter and far longer than a slice.
SHAPES = [(200, 0.25), (100, 0.5), (300, 0.1), (10, 0.8), (3000, 0.1)]


def flops_of(rates, precision):
    return sum(WEIGHTS[precision].get(name.split(".")[1], 0) * rate
               for name, rate in rates.items() if name.startswith("FP_ARITH"))


@pytest.fixture(scope="module", params=SHAPES, ids=lambda shape: f"{shape[0]}ms-duty-{shape[1]}")
def lab(request):
    return Lab("spr", "bursty", period_ms=request.param[0], duty=request.param[1])


@pytest.fixture(scope="module")
def scrapes(lab):
    return lab.run("""
        start_daemon --config.file config.yaml
        scrape metrics
        scrape_often metrics 3 10
    """, {"config.yaml": "window: 30s\n"}).scrapes("metrics")


def test_flops_over_30_seconds(lab, scrapes):
    span = Span(scrapes[0], scrapes[-1])
    phases = [dataclasses.replace(lab, duty=duty).truth["cpus"] for duty in (1, 0)]
    for cpu in range(lab.cpus):
        burst, rest = (phase[cpu]["events_per_second"] for phase in phases)
        # The span is not quite a whole number of periods. Its instructions show how much of it was burst.
        duty = ((span.rate("pmu_instructions_total", cpu=cpu) - rest["INST_RETIRED.ANY"])
                / (burst["INST_RETIRED.ANY"] - rest["INST_RETIRED.ANY"]))
        assert duty == pytest.approx(lab.duty, abs=0.01)
        expected = {precision: duty * flops_of(burst, precision) + (1 - duty) * flops_of(rest, precision)
                    for precision in WEIGHTS}
        assert span.rates_by("pmu_flops_total", "precision", cpu=cpu) == pytest.approx(expected, rel=0.03)
        for precision, flops in expected.items():
            gauge = span.last.value("pmu_flops_per_second", cpu=cpu, precision=precision)
            assert gauge == pytest.approx(flops, rel=0.03)


def test_no_counter_falls(scrapes):
    check_no_counter_falls(scrapes)
