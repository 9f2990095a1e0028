"""Isolated CPUs are left alone, also by planning, by reloads and by the BPF programs."""
import pytest

from harness import Lab

ISOLATED = 2

# Interrupts from other CPUs are function calls, TLB flushes and irq_work. A real Intel CPU gets several more each
# time that the host's first hardware event is opened, for a debug store that the lab lacks. So those times are counted.
SCENARIO = f"""
    taskset -p 1 $$ >/dev/null
    taskset -c {ISOLATED} $LOAD 0 600 &
    tracing=/sys/kernel/tracing
    mount -t tracefs tracefs $tracing
    echo 'p:reserve reserve_ds_buffers' >$tracing/kprobe_events
    echo 1 >$tracing/events/kprobes/reserve/enable
    count() {{
        record $1 awk '/^ *(CAL|TLB|IWI):/ {{ n += ${ISOLATED + 2} }} END {{ print n }}' /proc/interrupts
        record reservations-$1 awk '{{ print $2 }}' $tracing/kprobe_profile
    }}
    during() {{ name=$1; shift; count $name; "$@"; sleep 1.5; count $name; }}
    reload() {{ echo 'presets: [ipc, flops, topdown, system, cache, branch]' >config.yaml; $PMUSTATD reload; }}

    start_daemon # the first use of TCP patches the kernel too
    stop_daemon
    sleep 1.5
    during perf /usr/bin/perf stat -o /dev/null true
    during defaults start_daemon
    stop_daemon
    sleep 1.5
    echo 'yield: false' >config.yaml # the reload attaches the hook
    during start start_daemon --config.file config.yaml
    during reload reload
    during running sleep 2
    scrape metrics
"""


@pytest.fixture(scope="module")
def lab():
    """tests/long has the other kernel."""
    return Lab("spr", cpus=3, kernel_arguments=f"isolcpus={ISOLATED}")


@pytest.fixture(scope="module")
def seen(lab):
    return lab.run(SCENARIO)


def increase(seen, name):
    before, after = (int(record.output) for record in seen.all(name))
    print(f"{name}: {after - before}")
    return after - before


@pytest.mark.parametrize("name", ["start", "reload"])
def test_it_is_interrupted_no_more_than_by_perf_stat_on_another_cpu(seen, name):
    assert increase(seen, name) <= increase(seen, "perf")
    assert increase(seen, f"reservations-{name}") <= 1 <= increase(seen, "reservations-perf")


def test_the_defaults_add_no_more_than_the_flushes_for_the_hooks_code(seen):
    """Making a BPF trampoline read-only and executable takes up to four."""
    assert increase(seen, "defaults") <= increase(seen, "perf") + 4


def test_counting_on_the_others_does_not_interrupt_it(seen):
    assert seen.scrape("metrics").label_values("pmu_flops_total", "cpu") == {"0", "1"}
    assert increase(seen, "running") < 5
