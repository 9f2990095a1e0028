"""FLOPS that come and go while cycles and instructions do not, on a real kernel with no config."""
import statistics

import pytest

from harness.phases import double_flops_windows


def errors(runs):
    return [estimate / truth - 1 for each in runs for truth, estimate, _ in each["windows"]]


def test_half_precision_that_reads_0_leaves_its_time_to_the_rest():
    runs, interrupts, _ = double_flops_windows("hidden phases, no half", 200, 3)
    assert statistics.mean(map(abs, errors(runs))) < 0.01
    assert interrupts < 15


# The kernel's round takes 8 ms. Left to itself, it is 20% off at 200 ms on some CPUs, and more at 40 ms.
@pytest.mark.parametrize("period_ms", [40, 200])
def test_with_every_group_in_doubt_ipc_is_still_counted_throughout(period_ms):
    runs, _, scrapes = double_flops_windows("hidden phases", period_ms, 3)
    for cpu, each in enumerate(runs):
        assert abs(statistics.mean(errors([each]))) < 0.03
        assert scrapes[-1].rate(scrapes[0], "pmu_group_running_seconds_total", cpu=cpu, group="ipc") > 0.995
