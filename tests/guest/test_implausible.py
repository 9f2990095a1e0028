"""Counts that cannot be true are withheld. Each fault is a program of the lab, on a CPU of its own."""
import re

import pytest

from harness import ROOT, Lab
from harness.truth import Span, check_headline_metrics

GAUGES = {"ipc": "pmu_instructions_per_cycle", "flops": "pmu_flops_per_second", "topdown": "pmu_topdown_ratio"}

# Skylake is 4 wide, and its 2687.3 million cycles have 10749 million slots.
SKYLAKE_FAULTS = """
[cpu program 4]
INST_RETIRED.ANY = 0.003
[cpu program 5]
* = 0.002
INST_RETIRED.ANY = 0.003
[cpu program 6]
INST_RETIRED.ANY = 59120.6
[cpu program 7]
UOPS_RETIRED.RETIRE_SLOTS = 9000
UOPS_ISSUED.ANY = 9500
IDQ_UOPS_NOT_DELIVERED.CORE = 9640
"""
# By the CPU that has it: the program, what must be withheld, and what the log must say.
FAULTS = {
    "few instructions": (1, 4, {"ipc", "flops", "topdown"}, r"[23]\d{3} instructions a second"),
    "few counts of any kind": (2, 5, {"ipc", "flops", "topdown"}, r"[23]\d{3} instructions a second"),
    "too many instructions": (3, 6, {"ipc", "flops", "topdown"}, r"an IPC of 22\.0 on a core 4 wide"),
    "too many slots": (4, 7, {"topdown"}, r"18[01]% of the slots"),
}
INTEGER_CPU, IDLE_CPU = 5, 6

# The four fields of PERF_METRICS sum to 181% of the 16280.4 million slots.
SPR_FAULTS = """
[cpu program 5]
PERF_METRICS.RETIRING = 12000
PERF_METRICS.BACKEND_BOUND = 13404.4
"""


def amended(tmp_path_factory, machine, text, **replacements):
    steady = (ROOT / f"tests/lab/workloads/{machine}/steady.ini").read_text()
    for key, value in replacements.items():
        steady = re.sub(rf"^{key} *=.*", f"{key} = {value}", steady, flags=re.MULTILINE)
    path = tmp_path_factory.mktemp("workload") / "faulty.ini"
    path.write_text(steady + text)
    return path


@pytest.fixture(scope="module")
def skylake(tmp_path_factory):
    workload = amended(tmp_path_factory, "skylake", SKYLAKE_FAULTS, cpu_factors=1)
    lab = Lab("skylake", workload, cpus=7, idle=True)
    starts = "\n".join(f'taskset -c {cpu} $LOAD {program} 600 & faulty="$faulty $!"'
                       for cpu, program, _, _ in FAULTS.values())
    return lab, lab.run(f"""
        taskset -p 1 $$ >/dev/null
        faulty=
        taskset -c {INTEGER_CPU} $LOAD 2 600 &
        {starts}
        start_daemon --config.file config.yaml
        # The kernel's threads are program 0, so one that ran would mend its CPU for a moment.
        echo -1 >/proc/sys/kernel/sched_rt_runtime_us
        for pid in $faulty; do /usr/bin/chrt --fifo --pid 1 $pid; done
        sleep 2 # to tell a stalled CPU from an idle one takes up to 3 s
        scrape_often faulty 2 1.5
        kill $faulty
        for cpu in 1 2 3 4; do taskset -c $cpu $LOAD 0 600 & done
        sleep 3 # for every turn to have met the new program, and corrected its estimate
        scrape_often mended 2 3.5
    """.replace("\n        ", "\n"), {"config.yaml": "window: 2s"})


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_withheld_and_logged(skylake, fault):
    seen, (cpu, _, withheld, line) = skylake[1], FAULTS[fault]
    for metrics in seen.scrapes("faulty"):
        assert {metric for metric, gauge in GAUGES.items() if not metrics.select(gauge, cpu=cpu)} == withheld
        assert {metrics.reason(metric) for metric in withheld} == {"implausible"}
    assert len(re.findall(rf"^warn: CPU {cpu}: .*{line}", seen.log, re.MULTILINE)) == 1


def test_an_idle_cpu_and_an_integer_workload_are_believed(skylake):
    lab, seen = skylake
    assert {seen.scrapes("mended")[-1].reason(metric) for metric in GAUGES} == {"ok"}
    span = Span(*seen.scrapes("faulty"))
    assert span.increase("pmu_instructions_total", cpu=IDLE_CPU) > 0
    assert span.last.total("pmu_flops_per_second", cpu=INTEGER_CPU) < 1e6  # the kernel's threads are program 0
    assert not re.search(rf"^warn: CPU [0{INTEGER_CPU}{IDLE_CPU}]", seen.log, re.MULTILINE)


def test_a_cpu_is_believed_again_once_it_mends(skylake):
    lab, seen = skylake
    for cpu, *_ in FAULTS.values():
        check_headline_metrics(Span(*seen.scrapes("mended")), lab.truth["cpus"][cpu])


@pytest.fixture(scope="module")
def spr(tmp_path_factory):
    workload = amended(tmp_path_factory, "spr", SPR_FAULTS, platform=0)
    return Lab("spr", workload, cpus=2, bare_metal=True).run("""
        taskset -c 1 $LOAD 5 600 &
        start_daemon --config.file config.yaml
        scrape_often metrics 4 1
    """, {"config.yaml": "presets: [ipc, topdown, power]"})


def test_fields_that_sum_to_more_than_the_slots_are_not_scaled_down(spr):
    for metrics in spr.scrapes("metrics"):
        assert metrics.reason("topdown") == "implausible" and metrics.reason("ipc") == "ok"
        assert metrics.label_values("pmu_topdown_slots_total", "cpu") == {"0"}
    assert re.search(r"^warn: CPU 1: .*18[01]% of the slots", spr.log, re.MULTILINE)


def test_energy_that_never_moves_is_withheld_alone(spr):
    for metrics in spr.scrapes("metrics"):
        assert metrics.label_values("pmu_energy_joules_total", "domain") == {"package", "dram"}
        assert metrics.value("pmu_event_available", event="power/energy-psys/", reason="implausible") == 0
        assert metrics.reason("power") == "ok"
    assert re.search(r"^warn: .*energy-psys.* has not moved", spr.log, re.MULTILINE)
