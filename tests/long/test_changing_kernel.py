"""What a real kernel changes under the daemon: PMUs, isolated CPUs, its rotation, and who has the counters."""
import pytest

from harness import Lab
from harness.truth import Span, check_flops, check_topdown, flops_in


def test_pmus_are_found_when_their_modules_load():
    lab = Lab("skylake", cpus=2, bare_metal=True)
    seen = lab.run("""
        rmmod intel_uncore rapl
        start_daemon --config.file config.yaml
        scrape before
        insmod /run/pmulab/modules/rapl.ko
        insmod /run/pmulab/modules/intel_uncore.ko
        sleep 4
        scrape_often after 2 2
    """, {"config.yaml": "presets: [ipc, power, memory]"})
    assert [seen.scrape("before").reason(name) for name in ("power", "memory")] == ["no_pmu"] * 2
    span, [truth] = Span(*seen.scrapes("after")), lab.truth["sockets"]
    assert span.rates_by("pmu_energy_joules_total", "domain") == pytest.approx(truth["watts"], rel=0.01)
    assert span.rate("pmu_memory_bytes_total", direction="read") == pytest.approx(
        64 * truth["events_per_second"]["CAS_COUNT.RD"], rel=0.01)


def test_an_isolated_partition_is_left_alone_for_as_long_as_it_lasts():
    """Linux has cpuset.cpus.isolated from 6.8 on."""
    seen = Lab("spr", cpus=3, kernel="6.12").run("""
        calls() { record calls awk '/^ *CAL:/ { print $4 }' /proc/interrupts; }
        start_daemon
        scrape before
        cd /sys/fs/cgroup
        echo +cpuset >cgroup.subtree_control
        mkdir quiet
        echo 2 >quiet/cpuset.cpus
        echo isolated >quiet/cpuset.cpus.partition
        sleep 6
        calls
        scrape_often isolated 1 3
        calls
        echo member >quiet/cpuset.cpus.partition
        scrape_often after 1 6
    """)
    assert [seen.scrape(name).label_values("pmu_flops_total", "cpu") for name in ("before", "isolated", "after")] == [
        {"0", "1", "2"}, {"0", "1"}, {"0", "1", "2"}]
    first, last = seen.all("calls")
    assert int(last.output) - int(first.output) < 5


def test_the_hook_of_cgroups_reads_nothing_on_an_isolated_cpu():
    """Each reading starts with the time."""
    seen = Lab("spr", cpus=3, kernel_arguments="isolcpus=2").run("""
        mkdir /sys/fs/cgroup/job
        start_daemon --config.file config.yaml
        mount -t tracefs tracefs /sys/kernel/tracing
        cd /sys/kernel/tracing
        echo 'p:time bpf_ktime_get_ns' >kprobe_events
        echo 1 >events/kprobes/time/enable
        for cpu in 1 2; do
            PMULAB_CGROUP=/sys/fs/cgroup/job taskset -c $cpu $LOAD 1 0.5 1000 4000
            record readings grep -c time: per_cpu/cpu$cpu/trace
        done
    """, {"config.yaml": "cgroups: {include: [job]}"})
    counted, isolated = (int(record.output) for record in seen.all("readings"))
    assert counted > 100 and isolated == 0


def test_a_slow_rotation_of_the_kernel_is_not_taken_for_starvation():
    lab = Lab("spr", cpus=2)
    seen = lab.run("""
        echo 100 >/sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms
        /usr/bin/perf stat -o /dev/null -a -e '{rc4,rc4,rc4,rc4,rc4,rc4,rc4,rc4}' sleep 60 &
        sleep 1
        start_daemon --config.file config.yaml
        scrape_often metrics 12 1
    """, {"config.yaml": "multiplex: kernel"})
    scrapes = seen.scrapes("metrics")[2:]
    assert {metrics.reason(name) for metrics in scrapes for name in ("ipc", "flops", "topdown")} == {"ok"}
    check_flops(Span(scrapes[0], scrapes[-1]), lab.truth["cpus"][1], 0.03)
    check_topdown(Span(scrapes[0], scrapes[-1]), lab.truth["cpus"][1])


def test_a_job_gets_no_more_room_than_it_needs_under_a_slow_rotation():
    seen = Lab("spr", cpus=2).run("""
        echo 100 >/sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms
        taskset -c 1 /usr/bin/perf stat -o /dev/null -e '{rc4,rc4,rc4,rc4}' $LOAD 0 60 &
        sleep 1
        start_daemon --config.file config.yaml
        echo 'yield: true' >config.yaml
        $PMUSTATD reload
        scrape_often metrics 1 2
    """, {"config.yaml": "yield: false"})
    assert [seen.scrape("metrics").reason(name) for name in ("ipc", "flops")] == ["ok", "yielded"]


@pytest.mark.parametrize("hooks", ["true", "false"])
@pytest.mark.parametrize("program, others", [(1, 0), (1, 3), (3, 0)])
@pytest.mark.parametrize("busy_us, idle_us", [(3000, 7000), (30000, 70000)])
def test_beside_a_task_that_pins_counters_flops_are_right_or_say_how_wrong(program, others, busy_us, idle_us, hooks):
    """Groups that do not fit beside its events never see it run. Program 3 has program 0's IPC, and no FLOPS."""
    lab = Lab("spr", cpus=2)
    seen = lab.run(f"""
        taskset -p 1 $$ >/dev/null
        start_daemon --config.file config.yaml
        taskset -c 1 /usr/bin/chrt --idle 0 $LOAD {others} 600 &
        taskset -c 1 /usr/bin/perf stat -o /dev/null -e rc4:D,rc4:D $LOAD {program} 600 {busy_us} {idle_us} &
        for wait in 5 10; do
            sleep $wait
            record ledger $LOAD ledger
            scrape metrics
        done
    """, {"config.yaml": f"yield: {hooks}"})
    span, ledger = Span(*seen.scrapes("metrics")), lab.truth_between(*(row.output for row in seen.all("ledger")))
    truth = sum(flops_in(row["events"]) for row in ledger["counts"] if row["cpu"] == 1) / ledger["seconds"]
    off = span.rate("pmu_flops_total", cpu=1) / truth - 1
    error = span.last.value("pmu_estimate_error_ratio", metric="flops", cpu=1)
    print(f"{off:+.1%} off, with an error of {error:.1%}")
    assert abs(off) < min(0.15, max(0.01, 3 * error))
