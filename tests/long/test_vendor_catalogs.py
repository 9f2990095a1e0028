"""Every metric that Linux 6.12 and Intel publish, and a sample of them beside perf's own figures.

Intel's are tested if $PERFMON is a checkout of github.com/intel/perfmon.
"""
import collections
import json
import os
import re

import pytest

from harness import Lab, linux_source, pmustatd
from harness.topdown import truth

# Each refusal has to be one of these.
REFUSALS = {
    "needs samples": r"retirement latency",
    "needs what only the host's own sysfs can show": r"this machine('s \w+ PMU| has no)|how many slots",
    "is a constant on such a host": r"counts nothing on this host",
    "names a register that is no event": r"ENERGY_STATUS': unknown event",
    "is one metric for each chip or core": r"for each chip or core",
    "needs single boxes or modules": r"cores' modules|single boxes",
    "names an event that the catalog has twice": r"twice, with two meanings",
}


def survey(tmp_path, catalog):
    """Counts each CPU's metrics by what becomes of them."""
    (tmp_path / "c.yaml").write_text(f"{{presets: [], catalogs: [{catalog}], vendor_metrics: '*'}}")
    counts, others = collections.Counter(), []
    for cpu in pmustatd("list", "--cpus").stdout.split():
        if not pmustatd("list", "--metrics", "--cpu", cpu, "--catalog", catalog, status=None).stdout.strip():
            continue
        for line in pmustatd("check", "--cpu", cpu, "--config.file", tmp_path / "c.yaml").stdout.splitlines():
            if found := re.match(r" +vendor_\w+: (?:pmu_|not measured \(\w+\)\. (.*))", line):
                kinds = [kind for kind, pattern in REFUSALS.items() if re.search(pattern, found[1] or "")]
                counts[kinds[0] if kinds else "is planned"] += 1
                others += [f"{cpu}: {line}"] if found[1] and not kinds else []
    print(f"\n{catalog}: {counts.total()}", *(f"{n:6} {kind}" for kind, n in counts.most_common()), sep="\n")
    assert others == []
    return counts


def test_every_metric_of_linux(tmp_path):
    counts = survey(tmp_path, linux_source.pmu_events())
    assert counts.total() >= 5800 and counts["is planned"] >= 0.9 * counts.total()


@pytest.mark.skipif("PERFMON" not in os.environ, reason="$PERFMON is not set")
def test_every_metric_of_intel(tmp_path):
    counts = survey(tmp_path, os.environ["PERFMON"])
    assert counts.total() >= 4000 and counts["is planned"] >= 0.9 * counts.total()


# perf ORs a term into the event's own field, and so counts another event than the formula means.
WRONG_IN_PERF = {"tma_ports_utilized_0"}


@pytest.mark.parametrize("workload", ["spr-memory", "skylake-frontend", "zen4-memory"])
def test_a_sample_agrees_with_perf(workload):
    true = truth(workload)
    expected = true.others | ({"tma_ports_utilized_0": true.nodes["ports_utilized_0"]} if "spr" in workload else {})
    seen = Lab(true.machine, true.workload, cpus=1, kernel="6.12").run(f"""
        start_daemon --config.file config.yaml
        scrape_often ours 1 11
        stop_daemon
        for metric in {" ".join(expected)}; do
            record $metric ./perf stat --json -C 0 -M $metric sleep 1
        done
    """, {"perf": linux_source.perf(), "config.yaml": json.dumps(
        {"presets": [], "catalogs": [str(linux_source.pmu_events())], "vendor_metrics": list(expected)})})
    for name, value in expected.items():
        ours = seen.scrape("ours").value(f"pmu_vendor_{name}", cpu=0)
        rows = [json.loads(line) for line in re.findall(r"^\{.*\}$", seen.output(name), re.MULTILINE)]
        row = next(row for row in rows if row.get("metric-unit", "").split()[-1:] == [name])
        theirs = float(row["metric-value"]) / (100 if row["metric-unit"].startswith("%") else 1)
        if name.startswith(("all_", "l1_", "l2_", "macro_", "total_")) and true.machine == "zen4":
            ours /= 10  # plain counts, over our window and over perf's run
            theirs /= rows[0]["event-runtime"] / rows[0]["pcnt-running"] / 1e7
        assert ours == pytest.approx(value, rel=0.02), name
        assert name in WRONG_IN_PERF or ours == pytest.approx(theirs, rel=0.03, abs=1e-6), name
