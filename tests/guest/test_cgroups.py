"""The real BPF program on the lab's Sapphire Rapids."""
import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse_openmetrics

from harness import Lab
from harness.truth import Span, check_no_counter_falls

FILES = {"config.yaml": "{slice: 20ms, cgroups: {include: ['jobs/*'], limit: 2000}}"}
PRELUDE = """
    jobs=/sys/fs/cgroup/jobs
    mkdir $jobs
    echo +cpu >$jobs/cgroup.subtree_control
    inside() { # CGROUP COMMAND
        mkdir -p "$jobs/$1"
        (echo 0 >"$jobs/$1/cgroup.procs" && eval "$2")
    }
"""
PHASES = ["first", "reloaded", "resumed", "replugged"]
LAB = Lab("spr", cpus=2)


# A busy guest is slow, so the phases are short.
@pytest.fixture(scope="module")
def sharing():
    return LAB.run(PRELUDE + """
        start_daemon --config.file config.yaml
        spin() { inside "$1" "exec taskset 2 /run/pmulab/busybox sh -c 'while :; do :; done'" & }
        spin big
        spin small/step/task
        wait_until test -e $jobs/big -a -e $jobs/small
        echo 300 >$jobs/big/cpu.weight
        has_flops() { [ $(get /metrics | grep -c '^pmu_cgroup_flops_total.*jobs/') = 2 ]; }
        wait_until has_flops # once every turn has met them
        watch() {
            scrape_often $1 1 0.15
            record usage-$1 cat $jobs/big/cpu.stat
            scrape_often $1 1 0.8
            record usage-$1 cat $jobs/big/cpu.stat
        }
        watch first
        $PMUSTATD reload
        watch reloaded
        $PMUSTATD pause -- true
        watch resumed
        echo 1 >$jobs/cgroup.kill
        echo 0 >/sys/devices/system/cpu/cpu1/online
        echo 1 >/sys/devices/system/cpu/cpu1/online
        sleep 2
        spin big
        spin small/step/task
        watch replugged
    """, FILES)


@pytest.mark.parametrize("phase", PHASES)
def test_two_cgroups_share_a_cpu_by_three_to_one(sharing, phase):
    span, truth = Span(*sharing.scrapes(phase)), LAB.truth["cpus"][1]
    seconds = span.rates_by("pmu_cgroup_cpu_seconds_total", "cgroup")
    assert seconds == pytest.approx({"jobs/big": 0.75, "jobs/small": 0.25}, abs=0.03)
    first, last = sharing.all(f"usage-{phase}")
    by_kernel = (int(last.output.split()[1]) - int(first.output.split()[1])) / 1e6 / (last.start - first.start)
    assert seconds["jobs/big"] == pytest.approx(by_kernel, abs=0.03)
    for cgroup, share in seconds.items():
        assert span.rate("pmu_cgroup_instructions_total", cgroup=cgroup) == pytest.approx(
            share * truth["events_per_second"]["INST_RETIRED.ANY"], rel=0.02)
        assert span.rate("pmu_cgroup_flops_total", cgroup=cgroup) == pytest.approx(share * truth["flops"], rel=0.05)


def test_their_flops_are_estimates(sharing):
    assert Span(sharing.scrapes("first")[0], sharing.scrapes("reloaded")[-1]).coverage("flops", cpu=1) < 0.7


def test_the_cgroups_never_exceed_the_host(sharing):
    check_no_counter_falls(sharing.scrapes(*PHASES))
    for metrics in sharing.scrapes(*PHASES):
        for name in ("instructions", "cycles", "flops"):
            assert metrics.total(f"pmu_cgroup_{name}_total") <= metrics.total(f"pmu_{name}_total")


@pytest.fixture(scope="module")
def crowd():
    return LAB.run(PRELUDE + r"""
        echo 'yield: false' >plain.yaml
        start_daemon --config.file plain.yaml
        record programs-without ls -l /proc/$daemon/fd
        stop_daemon

        start_daemon --config.file config.yaml
        inside 0 true
        sleep 0.2
        scrape one
        record fds-one ls -l /proc/$daemon/fd
        for name in 'a\x2db' 'a"b' "$(printf 'a\377')" "$(printf 'a\376')"; do inside "$name" true; done
        for i in $(seq 995); do mkdir $jobs/$i; echo 0 >$jobs/$i/cgroup.procs; done
        echo 0 >/sys/fs/cgroup/cgroup.procs
        rmdir $jobs/0
        scrape_often many 1 0.2
        record openmetrics wget -qO- --header 'Accept: application/openmetrics-text' http://127.0.0.1:$PORT/metrics
        record fds-many ls -l /proc/$daemon/fd
        stop_daemon

        echo 2 >/proc/sys/kernel/perf_event_paranoid
        DAEMON_PREFIX="/usr/bin/setpriv --bounding-set=-bpf,-sys_admin"
        start_daemon --config.file config.yaml
        scrape not_permitted
        record doctor-of-root $PMUSTATD doctor
        stop_daemon
        record doctor-not_permitted $DAEMON_PREFIX $PMUSTATD doctor --config.file config.yaml
        DAEMON_PREFIX=
        for fault in no_btf:/sys/kernel/btf cgroup_v1:/sys/fs/cgroup; do
            mount -t tmpfs none ${fault#*:}
            start_daemon --config.file config.yaml
            scrape ${fault%:*}
            stop_daemon
            record doctor-${fault%:*} $PMUSTATD doctor --config.file config.yaml
        done
    """, FILES)


def test_a_thousand_cgroups_take_no_more_fds_than_one(crowd):
    def lasting(name):
        return [line for line in crowd.output(name).splitlines() if "socket" not in line]

    assert len(crowd.scrape("one").select("pmu_cgroup_cpu_seconds_total")) == 1
    assert len(crowd.scrape("many").select("pmu_cgroup_instructions_total")) == 1000
    assert len(lasting("fds-many")) == len(lasting("fds-one"))
    assert "bpf" in crowd.output("fds-one") and "bpf" not in crowd.output("programs-without")


def test_odd_names_stay_distinct_in_both_formats(crowd):
    names = {"jobs/a\\x2db", 'jobs/a"b', "jobs/a\ufffdff", "jobs/a\ufffdfe"}
    assert names <= crowd.scrape("many").label_values("pmu_cgroup_cycles_total", "cgroup")
    assert names <= {sample.labels.get("cgroup") for family in parse_openmetrics(crowd.output("openmetrics"))
                     for sample in family.samples}


@pytest.mark.parametrize("reason", ["not_permitted", "no_btf", "cgroup_v1"])
def test_without_bpf_the_host_goes_on_and_the_reason_is_given(crowd, reason):
    metrics = crowd.scrape(reason)
    assert (metrics.reason("cgroups"), metrics.reason("flops")) == (reason, "ok")
    doctor = crowd[f"doctor-{reason}"]
    assert doctor.status == 1 and f"cgroups is absent ({reason})" in doctor.output
    assert reason != "not_permitted" or "CAP_BPF" in doctor.output


def test_roots_doctor_answers_for_the_daemon(crowd):
    doctor = crowd["doctor-of-root"]
    assert doctor.status == 1 and "cgroups is absent (not_permitted)" in doctor.output and "CAP_BPF" in doctor.output


def test_a_task_that_another_cpu_moves_is_split_at_its_own_move():
    seen = LAB.run(PRELUDE + """
        start_daemon --config.file config.yaml
        echo -cpu >$jobs/cgroup.subtree_control  # which would make each move a switch
        mkdir $jobs/before $jobs/after $jobs/unrelated
        taskset -p 1 $$
        taskset -p 1 $daemon
        sleep 100 &
        bystander=$!
        for round in 1 2 3 4; do  # since a sweep or a switch between the two moves hides the fault
            (echo 0 >$jobs/before/cgroup.procs; exec taskset 2 /run/pmulab/busybox sh -c 'while :; do :; done') &
            sleep 0.05
            echo $! >$jobs/after/cgroup.procs
            sleep 0.1
            echo $bystander >$jobs/unrelated/cgroup.procs
            kill $!
            wait $! || true
        done
        kill $bystander
        scrape_often last 1 0.2
        record usage cat $jobs/after/cpu.stat
    """, {"config.yaml": "{presets: [ipc], cgroups: {include: ['jobs/*'], presets: [ipc]}}"})
    by_kernel = int(seen.output("usage").split()[1]) / 1e6
    ours = seen.scrape("last").value("pmu_cgroup_cpu_seconds_total", cgroup="jobs/after")
    assert ours == pytest.approx(by_kernel, rel=0.05) and ours > 0.3


@pytest.fixture(scope="module")
def awkward():
    return LAB.run(PRELUDE + r"""
        for parent in /sys/fs/cgroup $jobs; do echo +cpuset >$parent/cgroup.subtree_control; done
        start_daemon --config.file config.yaml
        work() { inside "$1" "$LOAD 1 0.1"; }
        work "deep$(printf '/d%.0s' $(seq 300))"
        work "$(printf 'n%.0s' $(seq 300))"
        work "$(printf 'n%.0s' $(seq 600))"
        mkdir $jobs/limited $jobs/unused
        echo 1 >$jobs/limited/cpuset.cpus
        echo 20000 100000 >$jobs/limited/cpu.max
        inside limited "$LOAD 1 0.6"
        scrape_often names 1 1.5
        record limited cat $jobs/limited/cpu.stat
        record status get /
        record doctor $PMUSTATD doctor

        inside near "exec taskset 1 $LOAD 1 600 5000 50000" &
        inside far "exec taskset 2 $LOAD 1 600 5000 50000" &
        sleep 0.3
        for cpus in 0 ""; do
            $PMUSTATD pause ${cpus:+--cpu-list $cpus} -- sh -c 'touch paused; while [ -e paused ]; do sleep 0.3; done' &
            wait_until test -e paused
            for wait in 0.2 1; do
                scrape_often paused$cpus 1 $wait
                record usage$cpus cat $jobs/near/cpu.stat
            done
            rm paused
            wait $!
            sleep 0.5
        done
        echo 1 >$jobs/cgroup.kill
    """, {"config.yaml": "cgroups: {include: ['jobs/*', 'system.slice/slurmstepd.scope/job_*']}"})


def test_deep_cgroups_and_long_names_are_counted_or_reported_as_lost(awkward):
    metrics = awkward.scrape("names")
    for name in ("deep", "n" * 300):
        assert metrics.value("pmu_cgroup_cpu_seconds_total", cgroup=f"jobs/{name}") == pytest.approx(0.1, abs=0.02)
    assert metrics.value("pmu_cgroup_lost_cpu_seconds_total") == pytest.approx(0.1, abs=0.02)


def test_one_that_has_not_run_is_served_at_0(awkward):
    assert awkward.scrape("names").value("pmu_cgroup_flops_total", cgroup="jobs/unused") == 0


def test_limits_are_the_kernels(awkward):
    metrics, stat = awkward.scrape("names"), dict(line.split() for line in awkward.output("limited").splitlines())
    assert [(one.labels["cgroup"], one.value) for one in metrics.select("pmu_cgroup_allocated_cpus")] == [
        ("jobs/limited", 0.2)]
    throttled = metrics.value("pmu_cgroup_throttled_seconds_total", cgroup="jobs/limited")
    assert throttled == pytest.approx(int(stat["throttled_usec"]) / 1e6) and throttled > 0.3


@pytest.mark.parametrize("page", ["status", "doctor"])
def test_what_each_pattern_matches_is_shown(awkward, page):
    assert "jobs/* matches 4 cgroups, such as jobs/deep" in awkward.output(page)
    assert "system.slice/slurmstepd.scope/job_* matches nothing" in awkward.output(page)


@pytest.mark.parametrize("cpus", ["0", ""])
def test_cpu_time_is_served_throughout_a_pause(awkward, cpus):
    span = Span(*awkward.scrapes(f"paused{cpus}"))
    first, last = (int(record.output.split()[1]) / 1e6 for record in awkward.all(f"usage{cpus}"))
    assert span.increase("pmu_cgroup_cpu_seconds_total", cgroup="jobs/near") == pytest.approx(last - first, abs=0.015)
    assert last - first > 0.05 and not span.last.select("pmu_cgroup_cycles_total", cgroup="jobs/near")


def test_a_pause_of_one_cpu_leaves_the_other(awkward):
    span = Span(*awkward.scrapes("paused0"))
    assert span.last.label_values("pmu_cycles_total", "cpu") == {"1"} and span.last.reason("ipc") == "paused"
    assert span.increase("pmu_cgroup_instructions_total", cgroup="jobs/far") == pytest.approx(
        2.5 * span.increase("pmu_cgroup_cycles_total", cgroup="jobs/far"), rel=0.01)
