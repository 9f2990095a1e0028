"""A job that counts its own events gets the counters, without asking. Debian's perf plays the profiler."""
import re

import pytest

from harness import Lab
from harness.doctor import Findings
from harness.truth import Span, check_flops, check_headline_metrics, check_ipc, check_no_counter_falls

EIGHT = ",".join(["rc4"] * 8)  # branches, which fit every general counter and no fixed one
FILES = {"default.yaml": "{window: 2s, cgroups: {include: [other]}}",
         "off.yaml": "yield: false",
         "reserve.yaml": "{yield: false, reserve: 4}"}

PRELUDE = """
    taskset -p 1 $$ >/dev/null
    profile() { # NAME EVENTS SECONDS: starts a job on CPU 1
        rm -f /run/job
        taskset -c 1 /usr/bin/perf stat -x, -o /run/$1 -e "$2" -- \\
            /run/pmulab/busybox sh -c 'echo $$ >/run/job; exec '"$LOAD 0 $3" &
        perf=$!
        until [ -s /run/job ]; do kill -0 $perf; sleep 0.02; done # perf comes from the host's disk
        mark start-$1
    }
    finish_profile() {
        wait $perf
        mark end-$1
        record perf-$1 cat /run/$1
    }
    beside() { # NAME EVENTS SECONDS: scrapes twice while the job runs
        profile "$@"
        scrape_often $1 2 $(($3 * 4 / 10)).$(($3 * 4 % 10))
        finish_profile $1
    }
"""

SCENARIO = PRELUDE + f"""
    mkdir /sys/fs/cgroup/other
    sh -c "echo 0 >/sys/fs/cgroup/other/cgroup.procs; exec taskset -c 2 $LOAD 0 600" &
    start_daemon --config.file default.yaml
    scrape_often before 1 1
    beside group '{{{EIGHT}}}' 5
    sleep 2
    scrape after
    scrape_often after 1 2

    beside whole '{{cycles,instructions,{EIGHT}}}' 2

    profile moving '{{{EIGHT}}}' 5
    for mask in 1 2 4 2 1 4 2 1; do
        sleep 0.5
        taskset -p $mask $(cat /run/job) >/dev/null
    done
    finish_profile moving

    sleep 2
    profile short '{{{EIGHT}}}' 0.1
    finish_profile short

    sleep 2
    /usr/bin/perf stat -o /dev/null -C 1 -e rc4,rc4 sleep 2 &
    scrape_often per-cpu 1 1.5
    wait $!
    stop_daemon

    start_daemon --config.file off.yaml
    beside off '{{{EIGHT}}}' 1
    profile doctor '{{{EIGHT}}}' 3
    sleep 0.5
    record doctor $PMUSTATD doctor --config.file off.yaml
    finish_profile doctor
    stop_daemon

    start_daemon --config.file reserve.yaml
    beside reserve '{{rc4,rc4,rc4,rc4}}' 5
    stop_daemon

    profile earlier '{{{EIGHT}}}' 5
    sleep 0.5
    start_daemon
    scrape_often earlier 1 0.5
    finish_profile earlier
"""


@pytest.fixture(scope="module")
def lab():
    """tests/long has the other kernel, and the NMI watchdog."""
    return Lab("spr", cpus=3)


@pytest.fixture(scope="module")
def seen(lab):
    return lab.run(SCENARIO, FILES)


def percent_counted(seen, name):
    percentages = [float(share) for share in re.findall(r",rc4,\d+,([\d.]+)", seen.output(f"perf-{name}"))]
    assert percentages, seen.output(f"perf-{name}")
    print(f"{name}: {min(percentages)}%")
    return 0 if "<not" in seen.output(f"perf-{name}") else min(percentages)


@pytest.mark.parametrize("job", ["group", "moving", "earlier"])
def test_a_group_of_eight_runs(seen, job):
    assert percent_counted(seen, job) >= 95


def test_so_does_that_of_a_job_of_100_ms(seen):
    assert percent_counted(seen, "short") >= 80


def test_what_is_given_up_is_absent_with_a_reason(seen):
    for metrics in seen.scrapes("group", "earlier"):
        assert metrics.reason("flops") == metrics.reason("topdown") == "yielded"
        assert not metrics.select("pmu_flops_per_second", cpu=1) and not metrics.select("pmu_topdown_ratio", cpu=1)


def test_the_anchors_go_only_if_they_must(lab, seen):
    """The watchdog has the fixed counter of cycles, so beside it ours are on a general one."""
    if lab.nmi_watchdog:
        assert seen.scrapes("group")[-1].reason("ipc") == "yielded"
    else:
        check_ipc(Span(*seen.scrapes("group")), lab.truth["cpus"][1])
        assert percent_counted(seen, "whole") >= 95
    assert seen.scrapes("whole")[-1].reason("ipc") == "yielded"


@pytest.mark.parametrize("job", ["group", "whole"])
def test_other_cpus_and_their_cgroups_are_served(lab, seen, job):
    span, truth = Span(*seen.scrapes(job)), lab.truth["cpus"][2]
    check_headline_metrics(span, truth)
    if lab.kernel == "6.12" and span.last.reason("cgroups") == "no_bpf":
        pytest.skip("this release of the kernel lets no BPF program read a counter")
    assert span.rate("pmu_cgroup_flops_total", cgroup="other") == pytest.approx(truth["flops"], rel=0.05)
    assert span.rate("pmu_cgroup_instructions_total", cgroup="other") == pytest.approx(
        truth["events_per_second"]["INST_RETIRED.ANY"], rel=0.05)


def test_the_gap_is_not_estimated_and_counting_returns(lab, seen):
    gap = Span(seen.scrape("before"), seen.scrapes("after")[0])
    counted = gap.increase("pmu_flops_total", cpu=1) / lab.truth["cpus"][1]["flops"]
    assert gap.seconds - 5 - 1.5 < counted < gap.seconds - 5 + 0.05
    for truth in lab.truth["cpus"]:
        check_headline_metrics(Span(*seen.scrapes("after")), truth)
    check_no_counter_falls(seen.scrapes("before", "group", "after", "whole", "per-cpu"))


def test_neither_the_watchdog_nor_a_profiler_of_whole_cpus_gets_room(seen):
    assert seen.scrape("before").reason("flops") == seen.scrape("per-cpu").reason("flops") == "ok"


def test_it_can_be_turned_off(seen):
    assert percent_counted(seen, "off") < 50
    assert seen.scrapes("off")[-1].reason("flops") == "ok"


def test_doctor_names_a_job_that_waits(seen):
    findings = Findings(seen["doctor"].output, seen["doctor"].status)
    [job] = [finding for finding in findings.of("counter users") if "of its own" in finding.text]
    assert re.fullmatch(r"load \(pid \d+\) has 8 events of its own, and some wait for a counter", job.text)
    assert "yield: true" in job.fix and "yield: true" in findings["profilers"].fix


def test_reserved_counters_are_never_used(lab, seen):
    assert percent_counted(seen, "reserve") == 100
    check_flops(Span(*seen.scrapes("reserve")), lab.truth["cpus"][1])
