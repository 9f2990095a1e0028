"""The cross-built daemon on Linux's real armv8_pmuv3 driver, which has six general counters.

QEMU counts cycles and instructions, one of each for every nanosecond. It lacks the other common events, but
those from 0x40 on, whose presence a CPU does not declare, open and read 0.
"""
from pathlib import Path

import pytest

from harness import Qemu
from harness.truth import Span

LOOP_INSTRUCTIONS = 4_000_000_000

# Left to their doubt, the groups that read 0 in QEMU would get only looks.
ROTATION = """
presets: [ipc]
slice: 3ms  # so that the gaps in which the loop starts and ends are little of it
adaptive: false  # at an IPC of 1 whatever runs, every phase is a hidden one
groups:
  - {name: counted, weight: 2, events: ["INST_RETIRED:u", L1D_CACHE_RD, L1D_CACHE_WR, L1D_TLB_RD, L1D_TLB_WR]}
  - {name: second, weight: 2, events: [L2D_CACHE_RD, L2D_CACHE_WR, L2D_TLB_RD, L2D_TLB_WR, MEM_ACCESS_RD]}
  - {name: third, weight: 2, events: [LD_SPEC, ST_SPEC, DP_SPEC, ASE_SPEC, VFP_SPEC]}
"""


@pytest.fixture(scope="module")
def seen():
    return Qemu("arm64").run(f"""
        start_daemon
        taskset 2 ./known_loop 200000000
        scrape default
        stop_daemon

        # QEMU has one count of instructions for both CPUs, and a busy one can keep the other waiting for 100 ms.
        taskset -p 2 $$ >/dev/null
        start_daemon --config.file rotation.yaml
        scrape_often loop 1 1
        scrape_often loop 1 5
        ./known_loop {LOOP_INSTRUCTIONS}
        scrape_often loop 1 1
        stop_daemon
        record verify $PMUSTATD verify
    """, {"rotation.yaml": ROTATION}, programs=[Path(__file__).parent / "programs/known_loop.c"])


def test_a_neoverse_n1_has_ipc_and_reasons_for_the_rest(seen):
    metrics = seen.scrape("default")
    assert metrics.one("pmu_cpu_info").labels["microarchitecture"] == "neoverse-n1"
    assert metrics.reason("ipc") == "ok"
    assert 0 < metrics.value("pmu_instructions_per_cycle", cpu=1) <= 1.001
    assert metrics.total("pmu_instructions_total", cpu=1) >= 200_000_000
    assert metrics.reason("flops") == metrics.reason("topdown") == "unsupported_cpu"


def test_a_loop_of_known_length_is_counted_while_rotating(seen):
    """The daemon's own instructions count too. They are those of an equally long time without the loop."""
    first, second, third = seen.scrapes("loop")
    idle, busy = Span(first, second), Span(second, third)
    assert busy.coverage("counted", cpu=1) == pytest.approx(1 / 3, abs=0.05)
    without, beside = (span.increase("pmu_events_total", event="INST_RETIRED:u", cpu=1) for span in (idle, busy))
    assert beside - without == pytest.approx(LOOP_INSTRUCTIONS, rel=0.01)


def test_verify_finds_its_instruction_loop_right(seen):
    [row] = [line.split() for line in seen.output("verify").splitlines() if line.startswith("instructions")]
    assert row[-1] == "ok" and float(row[2]) == pytest.approx(float(row[1]), rel=0.02)
