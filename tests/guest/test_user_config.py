"""A user's own groups and formulas on the lab's Sapphire Rapids, which has eight general counters."""
import pytest

from harness import Lab
from harness.truth import Span, by_label, check_no_counter_falls, true_flops, true_shares

LAB = Lab("spr")

# Three times as many events as counters, in several spellings.
CONFIG = """
presets: []
slice: 25ms  # so that an unfinished round is little of the coverage
groups:
  - name: arithmetic
    events:
      - FP_ARITH_INST_RETIRED.SCALAR_DOUBLE
      - FP_ARITH_INST_RETIRED.SCALAR_SINGLE
      - FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE
      - FP_ARITH_INST_RETIRED.128B_PACKED_SINGLE
      - FP_ARITH_INST_RETIRED.256B_PACKED_DOUBLE
      - FP_ARITH_INST_RETIRED.256B_PACKED_SINGLE
      - r40c7
      - cpu/event=0xc7,umask=0x80,name=widest_single/
  - name: branches
    weight: 2
    events:
      - branches
      - branch-misses
      - cache-references
      - LONGEST_LAT_CACHE.MISS
      - uops_executed.x87
      - UOPS_EXECUTED.THREAD:u
      - {name: kernel_uops, event: "cpu/event=0xb1,umask=0x1/k"}
      - FP_ARITH_INST_RETIRED2.SCALAR_HALF
  - name: pipeline
    weight: 3
    events:
      - UOPS_RETIRED.SLOTS
      - UOPS_RETIRED.HEAVY
      - UOPS_ISSUED.ANY
      - INT_MISC.UOP_DROPPING
      - INT_MISC.RECOVERY_CYCLES
      - {name: clears, event: "INT_MISC.RECOVERY_CYCLES:c=1:e=1"}
      - {name: no_uops, event: "cpu/event=0x9c,umask=0x1,cmask=6/"}
      - TOPDOWN.MEMORY_BOUND_SLOTS
metrics:
  - name: llc_misses_per_kilo_instruction
    expr: 1000 * LONGEST_LAT_CACHE.MISS / instructions
    help: Last-level cache misses per 1000 instructions.
  - name: clears_per_branch_miss
    expr: clears / branch-misses
    help: Its events are in different groups.
  - name: weighted_uops_total
    expr: UOPS_RETIRED.SLOTS + 3 * UOPS_RETIRED.HEAVY
    help: A weighted sum.
    type: counter
"""

COVERAGE = {"arithmetic": 1 / 6, "branches": 2 / 6, "pipeline": 3 / 6}

# For each label that is not a name of the workload: that name, and the share of it that is counted.
OTHER_SPELLINGS = {
    "r40c7": ("FP_ARITH_INST_RETIRED.512B_PACKED_DOUBLE", 1),
    "widest_single": ("FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE", 1),
    "branches": ("BR_INST_RETIRED.ALL_BRANCHES", 1),
    "branch-misses": ("BR_MISP_RETIRED.ALL_BRANCHES", 1),
    "cache-references": ("LONGEST_LAT_CACHE.REFERENCE", 1),
    "uops_executed.x87": ("UOPS_EXECUTED.X87", 1),
    "UOPS_EXECUTED.THREAD:u": ("UOPS_EXECUTED.THREAD", 0.8),
    "kernel_uops": ("UOPS_EXECUTED.THREAD", 0.2),
    "clears": ("INT_MISC.CLEARS_COUNT", 1),
    "no_uops": ("IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE", 1),
}

# The lab has one socket, one node and no SMT.
AGGREGATES = {"core": [({"core": str(cpu)}, [cpu]) for cpu in range(LAB.cpus)],
              "numa": [({"numa": "0"}, range(LAB.cpus))],
              "socket": [({"socket": "0"}, range(LAB.cpus))],
              "host": [({}, range(LAB.cpus))]}


def span_of(seen, name):
    scrapes = seen.scrapes(name)
    check_no_counter_falls(scrapes)
    return Span(scrapes[0], scrapes[-1])


@pytest.fixture(scope="module")
def seen():
    configs = {f"{level}.yaml": f"aggregate: {level}\n" for level in AGGREGATES}
    return LAB.run(f"""
        measure() {{ # NAME SECONDS
            start_daemon --config.file $1.yaml
            scrape $1
            scrape_often $1 1 $2
            stop_daemon
        }}
        measure timer 20
        measure kernel 5
        for level in {" ".join(AGGREGATES)}; do measure $level 1; done
    """, {"timer.yaml": CONFIG, "kernel.yaml": CONFIG + "multiplex: kernel\n", **configs})


@pytest.mark.parametrize("multiplex", ["timer", "kernel"])
def test_each_event(seen, multiplex):
    for truth in LAB.truth["cpus"]:
        measured = span_of(seen, multiplex).rates_by("pmu_events_total", "event", cpu=truth["cpu"])
        assert len(measured) == 24
        meanings = {label: OTHER_SPELLINGS.get(label, (label, 1)) for label in measured}
        expected = {label: truth["events_per_second"][name] * share
                    for label, (name, share) in meanings.items()}
        assert measured == pytest.approx(expected, rel=0.02)


def test_coverage_follows_the_weights(seen):
    for cpu in range(LAB.cpus):
        measured = {group: span_of(seen, "timer").coverage(group, cpu=cpu) for group in COVERAGE}
        assert measured == pytest.approx(COVERAGE, abs=0.03)


@pytest.mark.parametrize("multiplex", ["timer", "kernel"])
def test_formulas(seen, multiplex):
    span = span_of(seen, multiplex)
    for truth in LAB.truth["cpus"]:
        cpu, rates = truth["cpu"], truth["events_per_second"]
        assert span.last.value("pmu_llc_misses_per_kilo_instruction", cpu=cpu) == pytest.approx(
            1000 * rates["LONGEST_LAT_CACHE.MISS"] / rates["INST_RETIRED.ANY"], rel=0.02)
        assert span.last.value("pmu_clears_per_branch_miss", cpu=cpu) == pytest.approx(
            rates["INT_MISC.CLEARS_COUNT"] / rates["BR_MISP_RETIRED.ALL_BRANCHES"], rel=0.02)
        assert span.rate("pmu_weighted_uops_total", cpu=cpu) == pytest.approx(
            rates["UOPS_RETIRED.SLOTS"] + 3 * rates["UOPS_RETIRED.HEAVY"], rel=0.02)


@pytest.mark.parametrize("level", AGGREGATES)
def test_aggregation(seen, level):
    metrics = span_of(seen, level).last
    gauges = metrics.select("pmu_instructions_per_cycle")
    assert [sample.labels for sample in gauges] == [labels for labels, _ in AGGREGATES[level]]
    for labels, cpus in AGGREGATES[level]:
        truths = [LAB.truth["cpus"][cpu] for cpu in cpus]
        flops = {precision: sum(true_flops(truth)[precision] for truth in truths)
                 for precision in true_flops(truths[0])}
        assert by_label(metrics, "pmu_flops_per_second", "precision", **labels) == pytest.approx(
            flops, rel=0.01)
        # Ratios are the same on every CPU of the lab.
        assert metrics.value("pmu_instructions_per_cycle", **labels) == pytest.approx(
            truths[0]["ipc"], rel=0.001)
        assert by_label(metrics, "pmu_topdown_ratio", "category", **labels) == pytest.approx(
            true_shares(truths[0]), abs=0.01)
