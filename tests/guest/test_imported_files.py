"""A plan and a catalog as users brought them count on the lab."""
import pytest

from harness import Lab, pmustatd, shared
from harness.truth import Span, check_flops, check_ipc

PLAN = "seeds/000_d79ad4e7031c318b.txt"
CATALOG = "seeds/001_edf75b3b68bf90c3.txt"

MEASURE = """
    start_daemon --config.file config.yaml
    scrape metrics
    scrape_often metrics 1 8
"""


@pytest.fixture(scope="module", params=[False, True], ids=["spr", "spr-watchdog"])
def lab(request):
    return Lab("spr", nmi_watchdog=request.param)


@pytest.fixture(scope="module")
def plan_span(lab):
    config = pmustatd("import", shared(PLAN)).stdout
    return Span(*lab.run(MEASURE, {"config.yaml": config}).scrapes("metrics"))


def test_the_plan_gives_its_21_counts_in_user_mode(lab, plan_span):
    names = [line.split(";")[2] for line in shared(PLAN).read_text().splitlines() if ";" in line]
    assert len(names) == 21
    for truth in lab.truth["cpus"]:
        expected = {name: truth["events_per_second"][name] * lab.truth["user_share"] for name in names}
        measured = plan_span.rates_by("pmu_events_total", "event", cpu=truth["cpu"])
        assert measured == pytest.approx(expected, rel=0.01)


def test_the_plan_gives_flops_and_ipc(lab, plan_span):
    for truth in lab.truth["cpus"]:
        check_ipc(plan_span, truth)
        flops = {"flops_double": truth["flops_double"], "flops_single": truth["flops_single"],
                 "flops_half": truth["flops_half_no_complex"]}
        in_user_mode = {name: value * lab.truth["user_share"] for name, value in flops.items()}
        check_flops(plan_span, {"cpu": truth["cpu"], **in_user_mode})


def test_the_event_that_the_plan_lacks_is_owned_up_to(plan_span):
    omitted = plan_span.last.one("pmu_metric_omitted_event_info", metric="flops")
    assert "COMPLEX_SCALAR_HALF" in omitted.labels["event"].upper()


def test_events_named_from_the_goldmont_catalog_count():
    lab, catalog = Lab("goldmont"), shared(CATALOG).read_bytes()
    config = """
        presets: []
        catalogs: [goldmont.txt, renamed.txt]
        groups:
          - name: catalog
            events:
              - CPU_CLK_UNHALTED.REF_TSC
              - CPU_CLK_UNHALTED.REF
              - CYCLES_DIV_BUSY.FPDIV
              - ONLY_IN_THE_CATALOG
              - {name: offcore, event: "cpu/OFFCORE_RESPONSE,offcore_rsp=0x3600003091/"}
    """
    # The built-in table has the file's names too. It cannot have this one.
    renamed = catalog.replace(b"UOPS_RETIRED.FPDIV", b"ONLY_IN_THE_CATALOG")
    files = {"config.yaml": config, "goldmont.txt": catalog, "renamed.txt": renamed}
    span = Span(*lab.run(MEASURE, files).scrapes("metrics"))

    names = {name: name for name in ("CPU_CLK_UNHALTED.REF_TSC", "CPU_CLK_UNHALTED.REF",
                                     "CYCLES_DIV_BUSY.FPDIV")}
    names.update(ONLY_IN_THE_CATALOG="UOPS_RETIRED.FPDIV", offcore="OFFCORE_RESPONSE.ANY_DATA_RD.L2_MISS.ANY")
    for truth in lab.truth["cpus"]:
        expected = {label: truth["events_per_second"][name] for label, name in names.items()}
        measured = span.rates_by("pmu_events_total", "event", cpu=truth["cpu"])
        assert measured == pytest.approx(expected, rel=0.01)
