"""Two sockets with SMT and idle CPUs, at every `aggregate`. The model's ledger says what truly ran."""
import re
from collections import Counter

import pytest

from harness import Lab
from harness.truth import SHARE_TOLERANCE, Span, check_no_counter_falls, flops_in

AGGREGATES = ["cpu", "core", "numa", "socket", "host"]
BUSY_CPUS = [1, 2, 3, 6, 7]

# CPU n and n + 4 are siblings. Core 1 has one busy thread, core 2 has two, and those of core 3 come and go.
SCENARIO = f"""
    taskset -p 1 $$ >/dev/null
    taskset -c 1 $LOAD 1 600 &
    taskset -c 2 $LOAD 1 600 &
    taskset -c 6 $LOAD 2 600 &
    taskset -c 3 $LOAD 1 600 7000 5000 &
    taskset -c 7 $LOAD 2 600 9000 11000 &
    for aggregate in {" ".join(AGGREGATES)}; do
        echo "{{aggregate: $aggregate, presets: [ipc, flops, topdown, frequency, power, memory]}}" >config.yaml
        start_daemon --config.file config.yaml
        for wait in 1 5; do
            sleep $wait
            record ledger-$aggregate $LOAD ledger
            scrape $aggregate
        done
        stop_daemon
    done
"""


def server(machine, kernel):
    return Lab(machine, cpus=8, sockets=2, threads=2, idle=True, bare_metal=True, kernel=kernel)


@pytest.fixture(scope="module")
def lab():
    """tests/long has the other kernel, and other machines."""
    return server("skylake", "6.1")


@pytest.fixture(scope="module")
def seen(lab):
    return lab.run(SCENARIO)


@pytest.fixture(params=AGGREGATES)
def aggregate(request):
    return request.param


@pytest.fixture
def span(seen, aggregate):
    return Span(*seen.scrapes(aggregate))


@pytest.fixture
def places(lab, seen, aggregate):
    """Lists the labels of each place, the true rate of each event there, and whether a program ran there."""
    ledger = lab.truth_between(*(record.output for record in seen.all(f"ledger-{aggregate}")))
    rates, busy = {}, set()
    for row in ledger["counts"]:
        place = lab.truth["cpus"][row["cpu"]].get(aggregate)
        rates.setdefault(place, Counter()).update(
            {name: count / ledger["seconds"] for name, count in row["events"].items()})
        if row["cpu"] in BUSY_CPUS:
            busy.add(place)
    return [({} if place is None else {aggregate: place}, rates[place], place in busy) for place in rates]


def either(rates, *names):
    return next(rates[name] for name in names if name in rates)


def test_each_place_is_served_once(lab, span, aggregate):
    expected = {str(truth[aggregate]) for truth in lab.truth["cpus"]} if aggregate != "host" else {None}
    assert span.last.label_values("pmu_cycles_total", aggregate) == expected
    assert len(span.last.select("pmu_cycles_total")) == len(expected)
    assert [span.last.reason(name) for name in ("ipc", "flops", "topdown", "power")] == ["ok"] * 4
    assert span.last.value("pmu_rejected_readings_total") == 0
    check_no_counter_falls([span.first, span.last])


def test_cycles_and_instructions(span, places):
    for place, rates, _ in places:
        for family, names in [("pmu_instructions_total", ("INST_RETIRED.ANY", "ex_ret_instr")),
                              ("pmu_cycles_total", ("CPU_CLK_UNHALTED.THREAD", "ls_not_halted_cyc"))]:
            # The ledger and the scrape are some milliseconds apart, in which CPU 0 does most of its work.
            assert span.rate(family, **place) == pytest.approx(either(rates, *names), rel=0.01, abs=2e7), place


def test_flops(span, places):
    for place, rates, _ in places:
        assert span.rate("pmu_flops_total", **place) == pytest.approx(flops_in(rates), rel=0.02, abs=5e7), place


def test_topdown(span, places):
    """Slots depend on what the sibling does. The micro-operations in them do not."""
    for place, rates, busy in places:
        if not busy:
            continue
        slots = span.rate("pmu_slots_total", **place)
        parts = span.rates_by("pmu_topdown_slots_total", "category", **place)
        retired = either(rates, "UOPS_RETIRED.RETIRE_SLOTS", "UOPS_RETIRED.SLOTS", "ex_ret_ops")
        assert parts["retiring"] / slots == pytest.approx(retired / slots, abs=0.015), place
        assert sum(parts.values()) == pytest.approx(slots, rel=SHARE_TOLERANCE)  # each part may owe some noise


def test_a_thread_has_the_shares_of_its_program(lab, seen):
    span = Span(*seen.scrapes("cpu"))
    alone = Lab(lab.machine, cpus=4).truth_of_program(1)["cpus"][1]
    for truth in (alone, lab.truth_of_program(1)["cpus"][2], lab.truth_of_program(2)["cpus"][6]):
        shares = span.shares("pmu_topdown_slots_total", truth["cpu"])
        assert shares == pytest.approx({name: truth[name] for name in shares}, abs=0.01), truth["cpu"]
        assert span.last.value("pmu_instructions_per_cycle", cpu=truth["cpu"]) == pytest.approx(truth["ipc"], rel=0.005)


def test_frequency_and_busy_time(lab, span, places):
    """A CPU's factor is the share of its time awake in which the model's clocks run."""
    names = ("CPU_CLK_UNHALTED.THREAD", "ls_not_halted_cyc")
    hertz = either(lab.truth["cpus"][0]["events_per_second"], *names)
    for place, rates, busy in places:
        if busy:
            assert span.last.value("pmu_frequency_hertz", **place) == pytest.approx(hertz, rel=0.005)
        expected = either(rates, *names) / hertz / (lab.cpus / len(places))
        assert span.last.value("pmu_busy_ratio", **place) == pytest.approx(expected, abs=0.02)


def test_energy(lab, span):
    for truth in lab.truth["sockets"]:
        watts = span.rates_by("pmu_energy_joules_total", "domain", socket=truth["socket"])
        assert watts == pytest.approx(truth["watts"], rel=0.01)


def test_memory_traffic(lab, span):
    for truth in lab.truth["sockets"]:
        expected = {{"RD": "read", "WR": "write"}[match[1]]: 64 * rate
                    for name, rate in truth["events_per_second"].items()
                    if (match := re.fullmatch(r"CAS_COUNT\.(..)", name))}
        assert span.rates_by("pmu_memory_bytes_total", "direction", socket=truth["socket"]) == pytest.approx(
            expected, rel=0.01)
