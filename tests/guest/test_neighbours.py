"""Other users of the counters, played by Debian's perf."""
import pytest

from harness import Lab
from harness.truth import (Span, check_flops, check_flops_gauge, check_headline_metrics, check_ipc,
                           check_ipc_gauge, check_no_counter_falls, check_topdown, check_topdown_gauge)

LAB = Lab("spr", cpus=2)
TRUTHS = LAB.truth["cpus"]

PRELUDE = """
    mkfifo /run/arrived /run/leave
    arrive() { # EVENTS: returns once perf counts them
        /usr/bin/perf stat -a -x, -o /run/perf.out -e "$1" -- \\
            /run/pmulab/busybox sh -c 'echo >/run/arrived; read _ </run/leave' &
        perf=$!
        read _ </run/arrived
        mark arrived
    }
    leave() {
        mark leaving
        echo >/run/leave
        wait $perf
        record perf cat /run/perf.out
    }
    watch() { # NAME SECONDS
        scrape $1
        scrape_often $1 1 $2
    }
    start_daemon --config.file config.yaml
    watch alone 8
"""

# A short window, so that the gauges of a phase cover that phase alone.
FILES = {"config.yaml": "window: 3s\n"}


def general_events(count, modifier=""):
    """Branches can be on any general counter, and on no fixed one."""
    return ",".join([f"branches{modifier}"] * count)


def flops_coverage(span):
    return span.coverage("flops", cpu=1)


def phase(seen, name):
    return Span(*seen.scrapes(name))


def check_recovery(seen):
    alone, after = phase(seen, "alone"), phase(seen, "after")
    assert flops_coverage(after) == pytest.approx(flops_coverage(alone), abs=0.1)
    for truth in TRUTHS:
        check_headline_metrics(after, truth)


@pytest.fixture(scope="module")
def sharing():
    return LAB.run(PRELUDE + f"""
        arrive '{{{general_events(8)}}},cycles,instructions'
        watch beside 10
        leave
        sleep 3
        watch after 8
    """, FILES)


def test_beside_perf_stat_coverage_drops(sharing):
    assert flops_coverage(phase(sharing, "beside")) < 0.9 * flops_coverage(phase(sharing, "alone"))


def test_beside_perf_stat_estimates_hold(sharing):
    for truth in TRUTHS:
        check_ipc(phase(sharing, "beside"), truth, 0.03)
        check_flops(phase(sharing, "beside"), truth, 0.03)
        check_topdown(phase(sharing, "beside"), truth)


def test_perf_stat_gets_its_turns(sharing):
    rows = [line.split(",") for line in sharing.output("perf").splitlines() if "branches" in line]
    assert len(rows) == 8 and all(float(row[4]) > 10 for row in rows)  # the percentage of time counted


def test_after_perf_stat_all_is_as_before(sharing):
    check_no_counter_falls(sharing.scrapes("alone", "beside", "after"))
    check_recovery(sharing)


@pytest.fixture(scope="module")
def squeezed():
    return LAB.run(PRELUDE + f"""
        arrive {general_events(5, ":D")}
        scrape_often splitting 6 1
        watch beside 6
        leave
        scrape_often merging 5 3
        watch after 8
    """, FILES)


def test_groups_are_split_to_fit_the_counters_that_are_left(squeezed):
    beside = phase(squeezed, "beside")
    assert flops_coverage(beside) <= 3 / 13 + 0.02  # three counters for thirteen events
    for truth in TRUTHS:
        check_headline_metrics(beside, truth)


def test_while_the_plan_changes_a_gauge_is_right_or_absent(squeezed):
    for metrics in squeezed.scrapes("splitting", "merging"):
        for truth in TRUTHS:
            check_ipc_gauge(metrics, truth)
            if metrics.select("pmu_flops_per_second", cpu=truth["cpu"]):
                check_flops_gauge(metrics, truth)
            if metrics.select("pmu_topdown_ratio", cpu=truth["cpu"]):
                check_topdown_gauge(metrics, truth)


def test_the_full_plan_returns_by_itself(squeezed):
    check_no_counter_falls(squeezed.scrapes("alone", "splitting", "beside", "merging", "after"))
    check_recovery(squeezed)


# What perf pins, and the metrics that cannot do without it.
THEFTS = {"general-counters": (general_events(8, ":D"), {"flops", "topdown"}),
          "all-counters": ("cycles:D,instructions:D," + general_events(8, ":D"), {"ipc", "flops", "topdown"})}
GAUGES = {"ipc": "pmu_instructions_per_cycle", "flops": "pmu_flops_per_second",
          "topdown": "pmu_topdown_ratio"}


@pytest.fixture(scope="module", params=THEFTS)
def theft(request):
    return THEFTS[request.param]


@pytest.fixture(scope="module")
def starved(theft):
    return LAB.run(PRELUDE + f"""
        arrive {theft[0]}
        sleep 3
        watch beside 4
        leave
        sleep 15
        watch after 8
    """, FILES)


def test_starved_metrics_are_not_scheduled_within_three_seconds(theft, starved):
    for metrics in starved.scrapes("beside"):
        for metric, gauge in GAUGES.items():
            assert metrics.reason(metric) == ("not_scheduled" if metric in theft[1] else "ok")
            assert (gauge in metrics) == (metric not in theft[1])
        assert metrics.reason("system") == "ok"


def test_nothing_is_extrapolated_while_starved(starved):
    span = Span(starved.scrapes("alone")[0], starved.scrapes("after")[-1])
    unstarved = span.seconds - (starved["leaving"].start - starved["arrived"].end)
    for truth in TRUTHS:
        assert span.increase("pmu_flops_total", cpu=truth["cpu"]) / truth["flops"] <= unstarved * 1.01


def test_starved_metrics_return_by_themselves(starved):
    check_no_counter_falls(starved.scrapes("alone", "beside", "after"))
    check_recovery(starved)
