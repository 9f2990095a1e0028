"""Programs 1 and 2 of the lab, in cgroups, against what the model says that each did."""
import json
from collections import Counter

import pytest

from harness import Lab
from harness.truth import check_no_counter_falls, flops_in, true_shares

CONFIG = "{cgroups: {include: ['jobs/*'], presets: [ipc, flops, topdown, topdown2]}}"
N_SHORT_JOBS = 60
SCENARIO = f"""
    jobs=/sys/fs/cgroup/jobs
    mkdir $jobs
    job() {{ # CGROUP CPU ARGUMENT...
        mkdir -p $jobs/$1
        cgroup=$1 cpu=$2
        shift 2
        PMULAB_CGROUP=$jobs/$cgroup taskset -c $cpu $LOAD "$@"
    }}
    begin() {{ scrape $1; record ledger-$1 $LOAD ledger; running=; }}
    add() {{ job "$@" & running="$running $!"; }}
    end() {{ wait $running; record ledger-$1 $LOAD ledger; scrape_often $1 1 0.3; }}

    start_daemon --config.file config.yaml
    sleep 3
    begin one-cpu; add one-cpu-1 1 1 1; add one-cpu-2 1 2 1; end one-cpu
    begin two-cpus; add two-cpus-1 0 1 1.5; add two-cpus-1 1 1 1.5; add two-cpus-2 1 2 1.5 20000 20000; end two-cpus
    begin bursts; add bursts-1 1 1 2 5000 15000; add bursts-2 1 2 2 8000 20000; end bursts
    record report $PMUSTATD report --json jobs/one-cpu-1
    short_jobs() {{
        for i in $(seq {N_SHORT_JOBS // 2}); do
            for program in 1 2; do
                job short-$program-$i 1 $program 0.02
                rmdir $jobs/short-$program-$i
            done
        done
    }}
    begin short; short_jobs & running=$!; end short
"""
CASES = ["one-cpu", "two-cpus", "bursts", "short"]


@pytest.fixture(scope="module")
def lab():
    """tests/long has the other kernel."""
    return Lab("spr", cpus=2, kernel="6.12")


@pytest.fixture(scope="module")
def seen(lab):
    return lab.run(SCENARIO, {"config.yaml": CONFIG})


def true_counts(lab, seen, case, program):
    """Maps each event to its count, over both CPUs."""
    ledger = lab.truth_between(*(record.output for record in seen.all(f"ledger-{case}")))
    return sum((Counter(row["events"]) for row in ledger["counts"] if row["program"] == program), Counter())


def flops_per_cycle(lab):
    rates = lab.truth_of_program(1)["cpus"][0]
    return rates["flops"] / rates["events_per_second"]["CPU_CLK_UNHALTED.THREAD"]


def served(seen, name, case, program, **labels):
    found = [sample.value for sample in seen.scrapes(case)[-1].select(name, **labels)
             if sample.labels["cgroup"].startswith(f"jobs/{case}-{program}")]
    assert len(found) == (N_SHORT_JOBS // 2 if case == "short" else 1), name
    return sum(found)


@pytest.mark.parametrize("program", [1, 2])
@pytest.mark.parametrize("case", CASES)
def test_each_cgroup_has_its_programs_counts(lab, seen, case, program):
    truth, rates = true_counts(lab, seen, case, program), lab.truth_of_program(program)["cpus"][0]
    instructions = served(seen, "pmu_cgroup_instructions_total", case, program) / truth["INST_RETIRED.ANY"]
    # Program 2 does no arithmetic, so its error is taken relative to program 1's FLOPs in that time.
    scale = flops_in(truth) or truth["CPU_CLK_UNHALTED.THREAD"] * flops_per_cycle(lab)
    flops = (served(seen, "pmu_cgroup_flops_total", case, program) - flops_in(truth)) / scale
    slots = served(seen, "pmu_cgroup_slots_total", case, program)
    shares = {category: served(seen, "pmu_cgroup_topdown_slots_total", case, program, category=category) / slots
              for category in true_shares(rates)}
    worst = max(abs(shares[category] - rates[category]) for category in shares)
    print(f"{case} {program}: instructions {instructions - 1:+.2%}, FLOPS {flops:+.2%}, top-down off by {worst:.4f}")
    assert instructions == pytest.approx(1, abs=0.005)
    assert flops == pytest.approx(0, abs=0.05 if case == "short" else 0.02)
    assert len(shares) == 4 and worst <= 0.02
    memory = served(seen, "pmu_cgroup_topdown_level2_slots_total", case, program, category="memory_bound")
    assert memory / slots == pytest.approx(truth["TOPDOWN.MEMORY_BOUND_SLOTS"] / truth["TOPDOWN.SLOTS_P"], abs=0.02)


def test_the_cgroups_never_exceed_the_host(seen):
    check_no_counter_falls(seen.scrapes(*CASES))
    for metrics in seen.scrapes(*CASES)[1:]:
        for name in ("instructions", "cycles", "flops", "slots", "topdown_slots", "topdown_level2_slots"):
            assert metrics.total(f"pmu_cgroup_{name}_total") <= metrics.total(f"pmu_{name}_total")


def test_the_summary_is_right(lab, seen):
    summary, truth = json.loads(seen.output("report")), true_counts(lab, seen, "one-cpu", 1)
    vectors = flops_in({name: count for name, count in truth.items() if "PACKED" in name})
    double = flops_in({name: count for name, count in truth.items() if name.endswith("DOUBLE")})
    assert summary["ipc"] == pytest.approx(2.5, rel=0.005)
    assert summary["flops_double"] == pytest.approx(double, rel=0.02)
    assert summary["flops_vector_ratio"] == pytest.approx(vectors / flops_in(truth), abs=0.01)
    assert summary["topdown_retiring"] == pytest.approx(0.45, abs=0.02)
    assert summary["cpu_seconds"] == pytest.approx(0.5, rel=0.05)
