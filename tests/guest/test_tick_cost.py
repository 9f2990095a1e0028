"""The system calls of a tick, as strace sees them."""
import re
import statistics

import pytest

from harness import Lab

LAB = Lab("spr", cpus=8)

# Each has one rotation. The number is that of its always-on groups: anchors, top-down, software events.
CONFIGS = {"[ipc, flops]": 1, "[ipc, flops, system]": 2, "[ipc, flops, topdown, system]": 3}


@pytest.fixture(scope="module")
def seen():
    return LAB.run(f"""
        for n in {" ".join(map(str, CONFIGS.values()))}; do
            start_daemon --config.file $n.yaml
            /usr/bin/strace -y -s 0 -o /run/trace -p $daemon 2>/run/strace$n &
            wait_until grep attached /run/strace$n
            sleep 3
            kill $!
            wait $! || true
            record trace$n cat /run/trace
            stop_daemon
        done
    """, {f"{n}.yaml": f"presets: {presets}\n" for presets, n in CONFIGS.items()})


def ticks(seen, always_on):
    """The calls between one wait of the loop and the next, where they touch a counter."""
    turns = re.split(r"^epoll_p?wait.*\n", seen.output(f"trace{always_on}"), flags=re.MULTILINE)[1:-1]
    found = [turn.splitlines() for turn in turns if "perf_event" in turn]
    assert len(found) >= 10
    return found


@pytest.mark.parametrize("always_on", CONFIGS.values())
def test_four_calls_for_each_cpu_and_one_for_each_further_group(seen, always_on):
    for tick in ticks(seen, always_on):
        assert sum("perf_event" in call for call in tick) <= (3 + always_on) * LAB.cpus, "\n".join(tick)


@pytest.mark.parametrize("always_on", CONFIGS.values())
def test_the_loop_itself_makes_few_calls_and_asks_for_no_memory(seen, always_on):
    others = [[call for call in tick if "perf_event" not in call] for tick in ticks(seen, always_on)]
    assert statistics.median(map(len, others)) < LAB.cpus, others  # so none is made for each CPU
    assert not re.search(r"^(brk|mmap|mremap)\(", seen.output(f"trace{always_on}"), re.MULTILINE)
