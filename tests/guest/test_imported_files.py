"""A plan and a catalog of the kinds that users bring count on the lab."""
import pytest

from harness import Lab, pmustatd
from harness.truth import Span, check_flops, check_ipc

FLOP_EVENTS = {
    **{f"FP_ARITH_INST_RETIRED.{kind}_{precision}": (0xc7, 1 << (2 * i + j))
       for i, kind in enumerate(["SCALAR", "128B_PACKED", "256B_PACKED", "512B_PACKED"])
       for j, precision in enumerate(["DOUBLE", "SINGLE"])},
    **{f"FP_ARITH_INST_RETIRED2.{kind}_HALF": (0xcf, umask)
       for kind, umask in [("SCALAR", 1), ("128B_PACKED", 4), ("256B_PACKED", 8), ("512B_PACKED", 16)]},
}
# Pinned events on every fixed counter, a group that fills the general ones, and no COMPLEX_SCALAR_HALF.
PINNED = {"INST_RETIRED.ANY": (0xc0, 0), "CPU_CLK_UNHALTED.THREAD": (0x3c, 0), "CPU_CLK_UNHALTED.REF_TSC": (0, 3),
          "TOPDOWN.SLOTS": (0, 4)}
ROTATING = {**FLOP_EVENTS, "UOPS_RETIRED.SLOTS": (0xc2, 2), "TOPDOWN.SLOTS_P": (0xa4, 1)}
PLAN = "".join(
    f"{i};cpu/event={event:#x},umask={umask:#x},name='{name}'/{'Du' if name in PINNED else 'u'};{name};"
    f"{'0,1' if name in PINNED else i // 8}\n" for i, (name, (event, umask)) in enumerate((ROTATING | PINNED).items()))

CATALOG = """\
# Names that no built-in table has
EventCode\tUMask\tEventName\tCounter\tMSRIndex\tMSRValue
0x00\t0x03\tOURS.FIXED\tFixed counter 2\t0x00\t0x00
0x3C\t0x01\tOURS.REFERENCE\t0,1,2,3\t0x00\t0x00
0xC2\t0x08\tOURS.DIVIDES\t0,1,2,3\t0x00\t0x00
0xB7\t0x01,0x02\tOURS.OFFCORE\t0,1,2,3\t0x1a6,0x1a7\t0x3600003091
"""

MEASURE = """
    start_daemon --config.file config.yaml
    scrape metrics
    scrape_often metrics 1 8
"""


@pytest.fixture(scope="module", params=[False, True], ids=["spr", "spr-watchdog"])
def lab(request):
    return Lab("spr", nmi_watchdog=request.param)


@pytest.fixture(scope="module")
def plan_span(lab, tmp_path_factory):
    path = tmp_path_factory.mktemp("plan") / "plan"
    path.write_text(PLAN)
    config = pmustatd("import", path).stdout
    return Span(*lab.run(MEASURE, {"config.yaml": config}).scrapes("metrics"))


def test_the_plan_gives_its_counts_in_user_mode(lab, plan_span):
    names = [*PINNED, *ROTATING]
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


def test_events_named_from_a_catalog_count():
    names = {"OURS.FIXED": "CPU_CLK_UNHALTED.REF_TSC", "OURS.REFERENCE": "CPU_CLK_UNHALTED.REF",
             "OURS.DIVIDES": "UOPS_RETIRED.FPDIV", "OURS.OFFCORE": "OFFCORE_RESPONSE.ANY_DATA_RD.L2_MISS.ANY",
             "CYCLES_DIV_BUSY:FPDIV": "CYCLES_DIV_BUSY.FPDIV"}
    config = f"{{presets: [], catalogs: [ours.txt], groups: [{{name: catalog, events: '{','.join(names)}'}}]}}"
    lab = Lab("goldmont")
    span = Span(*lab.run(MEASURE, {"config.yaml": config, "ours.txt": CATALOG}).scrapes("metrics"))

    for truth in lab.truth["cpus"]:
        expected = {label: truth["events_per_second"][name] for label, name in names.items()}
        measured = span.rates_by("pmu_events_total", "event", cpu=truth["cpu"])
        assert measured == pytest.approx(expected, rel=0.01)
