"""`vendor_metrics`, `list --metrics` and `why`, as far as no PMU is needed. The catalogs are made up."""
import json
import re

import pytest

from harness import BINARY, Daemon, pmustatd, run

LINUXS = [
    {"MetricName": "faults", "MetricExpr": "page\\-faults", "MetricGroup": "Paging"},
    {"MetricName": "Busy.Share", "MetricExpr": "100 * cpu\\-clock / 1e9 / duration_time", "MetricGroup": "Time;Ours",
     "scaleunit": " 1 percent of the time", "BriefDescription": 'Says "how\nlong"'},
    {"MetricName": "twice_total", "MetricExpr": "2 * BUSY.share-0", "MetricGroup": "Ours", "ScaleUnit": "1e3MB"},
    {"MetricName": "sampled", "MetricExpr": "cpu@UOPS_ISSUED.ANY@R * cycles"},
    {"MetricName": "egg", "MetricExpr": "hen"}, {"MetricName": "hen", "MetricExpr": "egg + 1"},
    {"MetricName": "broken", "MetricExpr": "cycles +"},
    {"MetricName": "constant", "MetricExpr": "cycles if #has_pmem else 0"},
    {"MetricName": "elsewhere", "MetricExpr": "ex_ret_ops"},
    {"MetricName": "atoms", "MetricExpr": "cycles", "Unit": "cpu_atom"},
]
INTELS = {"Header": {}, "Metrics": [
    {"MetricName": "Busy_Share", "UnitOfMeasure": " Percent ", "Category": "TMA", "MetricGroup": "Ours",
     "Events": [{"Name": "cpu-clock", "Alias": "a"}],
     "Constants": [{"Name": "DURATIONTIMEINMILLISECONDS", "Alias": "ms"}, {"Name": "20", "Alias": "weight"}],
     "Formula": "5 * weight * a / 1e6 / ms if ( a > = 0 ) else #NA"},
    {"MetricName": "reads", "UnitOfMeasure": "", "Constants": [{"Name": "CHAS_PER_SOCKET", "Alias": "d"}],
     "Events": [{"Name": "UNC_CHA_TOR_INSERTS.IA_MISS:filter1=0x40433:c1", "Alias": "a"},
                {"Name": "UOPS_ISSUED.ANY:c2:SUP", "Alias": "b"},
                {"Name": "UNC_CHA_CLOCKTICKS:one_unit", "Alias": "c"}],
     "Formula": "a / b / c / d / DURATIONTIMEINSECONDS"},
]}


@pytest.fixture
def check(tmp_path):
    def check(wanted, catalog=LINUXS, cpu="skylakex", more="", status=0):
        (tmp_path / "x.json").write_text(json.dumps(catalog))
        (tmp_path / "c.yaml").write_text(f"presets: []\ncatalogs: [x.json]\nvendor_metrics: {wanted}\n{more}")
        result = pmustatd("check", "--cpu", cpu, "--config.file", tmp_path / "c.yaml", status=status)
        return result.stdout + result.stderr
    return check


@pytest.mark.parametrize("wanted, served", [
    ("faults", {"faults"}), ("[FAULTS, paging]", {"faults"}), ("[ours]", {"busy_share", "twice_total"}),
    ('["f*", Time]', {"faults", "busy_share"}), ("\n  - Busy.Share ", {"busy_share"}), ("[]", set()),
])
def test_by_name_pattern_or_group(check, wanted, served):
    assert set(re.findall(r"pmu_vendor_(\w+)", check(wanted))) == served


@pytest.mark.parametrize("name, reason", [
    ("sampled", "retirement latency"), ("egg", "defined by itself"), ("broken", "ends where it needs"),
    ("constant", "counts nothing on this host"), ("elsewhere", "skylakex has no such event"),
    ("fault", "did you mean faults"), ("pagin", "did you mean Paging"), ("atoms", "no metric or group 'atoms'"),
])
def test_what_cannot_be_counted_is_absent_with_a_reason(check, name, reason):
    assert re.search(rf"vendor_{name}: not measured \(unsupported_\w+\)\. .*{reason}", check(f"[{name}, faults]"))


def test_a_hybrid_has_each_types_own(check):
    output = check("atoms", cpu="alderlake")
    assert output.count("pmu_vendor_atoms") == 1 and "not measured" not in output


def test_a_users_metric_keeps_its_name(check):
    output = check("faults", more="metrics: [{name: vendor_faults, expr: context-switches}]")
    assert "faults is not served" in output and "page-faults" not in output


def test_it_takes_a_catalog(tmp_path):
    (tmp_path / "c.yaml").write_text("vendor_metrics: [ipc]")
    result = pmustatd("check", "--config.file", tmp_path / "c.yaml", status=1)
    assert re.search(r"c.yaml:1:\d+: .*catalogs", result.stderr)


def test_references_are_shared(check):
    catalog = [{"MetricName": f"m{i}", "MetricExpr": f"m{i + 1} + m{i + 1}"} for i in range(60)]
    assert "m0: pmu_vendor_m0" in check("m0", [*catalog, {"MetricName": "m60", "MetricExpr": "cycles"}])
    catalog = [{"MetricName": f"m{i}", "MetricExpr": f"m{i + 1} + m{i + 2}"} for i in range(5000)]
    assert "limit of 64" in check("m0", catalog)


def test_intels_modifiers(check):
    output = check("reads", INTELS)
    assert "reads: pmu_vendor_reads" in output
    assert "UNC_CHA_TOR_INSERTS.IA_MISS/config1=0x4043300000000,thresh=1/" in output


@pytest.mark.parametrize("catalog", [LINUXS, INTELS], ids=["linux", "intel"])
def test_values_are_scaled_as_perf_does_but_a_percentage_is_a_fraction(tmp_path, catalog):
    (tmp_path / "x.json").write_text(json.dumps(catalog))
    with Daemon(f"{{presets: [], catalogs: [{tmp_path}/x.json], vendor_metrics: Ours}}") as daemon:
        # Its first interval is so short that a daemon that is kept waiting between two reads distorts it.
        metrics = daemon.wait_for_metrics(
            lambda found: [one.value for one in found.select("pmu_vendor_busy_share", cpu=0)]
            == pytest.approx([1], rel=0.3), "a share of 1")
    assert metrics.reason("vendor_busy_share") == "ok"
    if catalog is LINUXS:  # a reference gives the value before the scale
        assert metrics.value("pmu_vendor_twice_total", cpu=0) == pytest.approx(
            2e5 * metrics.value("pmu_vendor_busy_share", cpu=0))
        assert metrics.helps["pmu_vendor_busy_share"].endswith('Unit: fraction of the time. Says "how long"')


def simulated(tmp_path, aggregate, catalog):
    """The values of each metric, on eight CPUs in two sockets."""
    (tmp_path / "x.json").write_text(json.dumps(catalog))
    text = run(BINARY.parent / "tests/tools/simulated_metrics", "sapphirerapids", 8,
               f"{{presets: [], aggregate: {aggregate}, catalogs: [{tmp_path}/x.json], vendor_metrics: '*'}}").stdout
    return lambda name: [float(value) for value in re.findall(rf"^pmu_vendor_{name}\b.* (\S+)$", text, re.MULTILINE)]


@pytest.mark.parametrize("aggregate, n_cpus", [("cpu", 1), ("core", 2), ("socket", 4), ("host", 8)])
@pytest.mark.parametrize("name, expr", [
    ("cpu_utilization", "tma_info_system_cpus_utilized"), ("cpu_utilization", "ref\\-cycles / TSC"),
    ("tma_info_system_cpu_utilization", "ref\\-cycles / TSC"),
    ("tma_info_system_cpu_utilization", "tma_info_system_cpus_utilized / #num_cpus_online"),
])
def test_utilization_is_a_share_at_every_aggregate(tmp_path, aggregate, n_cpus, name, expr):
    values = simulated(tmp_path, aggregate, [
        {"MetricName": "tma_info_system_cpus_utilized", "MetricExpr": "ref\\-cycles / TSC"},
        {"MetricName": name, "MetricExpr": expr}])
    assert len(values(name)) == 8 // n_cpus and max(values(name)) <= 1
    assert [n_cpus * value for value in values(name)] == pytest.approx(values("tma_info_system_cpus_utilized"))


@pytest.mark.parametrize("aggregate", ["cpu", "host"])
def test_the_packages_are_those_that_a_series_sums(tmp_path, aggregate):
    """A socket's events are served for each socket, whatever `aggregate` is."""
    values = simulated(tmp_path, aggregate, [
        {"MetricName": name, "MetricExpr": f"{event} / {event} * #num_packages"}
        for name, event in [("of_socket", "power@energy\\-pkg@"), ("of_cpus", "cycles")]])
    assert values("of_socket") == [1, 1]
    assert values("of_cpus") == ([2] if aggregate == "host" else [1] * 8)


def test_list(tmp_path):
    (tmp_path / "x").write_text("\ufeff" + json.dumps(LINUXS, indent=1).replace("\n", "\r\n"))
    assert pmustatd("list", "--metrics", "--cpu", "haswell", "--catalog", tmp_path / "x", "time").stdout == (
        'Busy.Share\tfraction of the time\tTime;Ours\tSays "how long"\n')
    assert "--catalog" in pmustatd("list", "--metrics", status=1).stderr


@pytest.mark.parametrize("cpu, events", [("skylakex", {"THREAD_ANY"}), ("goldmont", {"REF_TSC"})])
def test_a_pasted_formula_counts_only_the_branch_for_this_host(tmp_path, cpu, events):
    (tmp_path / "c.yaml").write_text("presets: []\nmetrics:\n- name: m\n  expr: 'cpu@INST_RETIRED.ANY\\,cmask\\=1@ / "
                                     "(CPU_CLK_UNHALTED.THREAD_ANY if #SMT_on else CPU_CLK_UNHALTED.REF_TSC)'")
    output = pmustatd("check", "--cpu", cpu, "--config.file", tmp_path / "c.yaml").stdout
    assert "m: pmu_m" in output and set(re.findall(r"CPU_CLK_UNHALTED\.(\w+)", output)) == events


def test_a_group_may_still_call_an_event_duration_time(tmp_path):
    (tmp_path / "c.yaml").write_text("groups: [{name: g, events: [{name: duration_time, event: cycles}]}]\n"
                                     "metrics: [{name: m, expr: duration_time}]")
    assert "m: pmu_m" in pmustatd("check", "--cpu", "haswell", "--config.file", tmp_path / "c.yaml").stdout


@pytest.mark.parametrize("arguments, message", [
    (["--cpu-list", "0..3"], "like 0-3,8"), (["--duration", "10"], "with its unit"), (["--duration", "1s"], "from 2s"),
])
def test_why_refuses_bad_flags(arguments, message):
    assert message in pmustatd("why", *arguments, status=2).stderr


def test_why_says_what_is_in_the_way_where_nothing_can_be_counted(tmp_path):
    """No host has this CPU."""
    result = pmustatd("why", "--control.socket", tmp_path / "none", "--cpu-list", "8191", status=1)
    assert "the bottleneck cannot be measured (" in result.stderr and result.stdout == ""
