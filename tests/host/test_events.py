"""Spellings and the built-in names, through `encode` and `list`."""
import csv
import itertools
import re

import pytest

from harness import BINARY, pmustatd, run, shared
from harness.events import encode


def rows_of(name):
    lines = [line for line in shared(name).read_text().splitlines() if not line.startswith("#")]
    return list(csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


# UOPS_ISSUED.ANY is event 0x0e, umask 1. Intel's manual puts edge at bit 18, inv at 23 and cmask at 24.
@pytest.mark.parametrize("spec, config", [
    ("uops_issued.any", 0x10e), ("UOPS_ISSUED.ANY:u", 0x10e), ("UOPS_ISSUED:ANY", 0x10e), ("r10e", 0x10e),
    ("cpu/event=0x0e,umask=1,name=mine/uD", 0x10e), ("cpu/UOPS_ISSUED.ANY,cmask=2,inv/", 0x280010e),
    ("UOPS_ISSUED.ANY:c=2:i=1:e=1", 0x284010e), ("UOPS_ISSUED.ANY:c2", 0x200010e),
    ("UOPS_ISSUED.ANY,CMASK=2,inv,edge,os,usr", 0x284010e), ("cycles", 0x3c), ("branch-misses", 0xc5),
    ("page-faults", 2), ("LLC-load-misses", 0x10002),
])
def test_spellings(spec, config):
    assert encode("haswell", [spec]) == {spec: (config, 0)}


@pytest.mark.parametrize("spec, words", [
    ("UOPS_ISSUED.ANY:c=256", "wide"), ("cpu/event=0x100/", "wide"), ("r1" + "0" * 16, "wide"),
    ("UOPS_ISUED.ANY", "UOPS_ISSUED.ANY"), ("PM_FLOP_CMPL", "power10"), ("cycles:x", "not a modifier"),
    ("cpu/evnt=1/", "event"), ("UOPS_ISSUED.ANY,rsp=RES_ANY", "offcore"),
])
def test_a_bad_spec_is_explained_and_the_rest_go_on(spec, words):
    result = pmustatd("encode", "--cpu", "haswell", spec, "cycles", status=1)
    assert words in result.stderr.split("': ", 1)[1]
    assert result.stdout == "cycles\t0x3c\t0x0\n"


# From perf-list(1), Intel's and AMD's event lists, and libpfm4.
@pytest.mark.parametrize("cpu, spec, code", [
    ("sapphirerapids", "instructions:e", (0xc0, 0)), ("skylakex", "cycles:I", (0x3c, 0)),
    ("icelakex", "r01c7:I", (0x1c7, 0)), ("amdzen4", "cycles:e", (0x76, 0)),
    ("skylakex", "cpu/event=0xc0/e", (0xc0, 0)),
    ("icelakex", "topdown-retiring:e", (0x8000, 0)), ("neoverse-n1", "INST_RETIRED:e", (0x8, 0)),
    ("skylakex", "UOPS_ISSUED.ANY:I", (0x10e, 0)), ("skylakex", "UOPS_ISSUED.ANY:ue", (0x10e, 0)),
    ("skylakex", "UOPS_ISSUED.ANY:e", (0x4010e, 0)), ("skylakex", "UOPS_ISSUED.ANY:i", (0x80010e, 0)),
    ("skylakex", "UOPS_ISSUED.ANY:C=1:I", (0x180010e, 0)), ("skylakex", "r010e:e:c=1", (0x104010e, 0)),
    ("sapphirerapids", "cycles:W", (0x3c, 0)), ("sapphirerapids", "instructions:uIS", (0xc0, 0)),
    ("sapphirerapids", "cpu/event=0xc0,metric-id=a,percore=1,call-graph=fp/", (0xc0, 0)),
    ("sapphirerapids", "TOPDOWN.SLOTS:percore", (0x400, 0)), ("sapphirerapids", "cpu/event=0xc0,any=0/", (0xc0, 0)),
    ("sapphirerapids", "r01c7/name=dp/", (0x1c7, 0)), ("neoverse-n1", "r11/name=c/", (0x11, 0)),
    ("sapphirerapids", "uncore_imc_*/cas_count_read/", (0xcf05, 0)), ("neoverse-n1", "armv8*/inst_retired/", (0x8, 0)),
    ("sapphirerapids", "SW_PREFETCH_ACCESS:T0", (0x240, 0)), ("graniterapids", "CPU_CLK_UNHALTED:C02", (0x20ec, 0)),
    ("haswellx", "L2_LINES_IN:E", (0x4f1, 0)), ("sierraforest", "FP_FLOPS_RETIRED:DP:u", (0x1c8, 0)),
    ("amdzen4", "retired_sse_avx_flops:any", (0x1f03, 0)), ("amdzen5", "RETIRED_INSTRUCTIONS", (0xc0, 0)),
    ("sapphirerapids", "TOPDOWN_M:RETIRING", (0x8000, 0)), ("sapphirerapids", "UOPS_ISSUED:0x1", (0x1ae, 0)),
    ("skylakex", "skx::FP_ARITH:SCALAR_DOUBLE:SCALAR_SINGLE:u", (0x3c7, 0)),
    ("neoverse-n1", "arm_n1::INST_RETIRED", (8, 0)),
    ("skylakex", "OFFCORE_RESPONSE_0:DMND_RFO:L3_MISS_LOCAL:SNP_ANY", (0x1b7, 0x3f84000002)),
    ("skylakex", "OFFCORE_RESPONSE_1:ANY_RFO:L3_MISS_LOCAL", (0x1bb, 0x3f84000122)),
    ("skylakex", "perf::PERF_COUNT_HW_CPU_CYCLES", (0x3c, 0)), ("skylakex", "rapl::RAPL_ENERGY_DRAM", (3, 0)),
    ("skylakex", "PERF_COUNT_HW_CACHE_LL:WRITE:MISS", (0x10102, 0)), ("skylakex", "PERF_COUNT_SW_PAGE_FAULTS", (2, 0)),
    ("skylakex", "ix86arch::LLC_MISSES", (0x412e, 0)), ("sapphirerapids", "LLC_REFERENCES", (0x4f2e, 0)),
    ("skylakex", "UOPS_ISSUED:ANY:c=1:i=y:e=n:u=Y:mg=0:mh=1:pinned=0", (0x180010e, 0)),
    ("skylakex", "UOPS_ISSUED:ANY:mg:pinned:excl", (0x10e, 0)),
    ("amdzen4", "amd64_fam19h_zen4::RETIRED_INSTRUCTIONS:k=1:u=1:e=0:i=0:c=0:h=0:g=0", (0xc0, 0)),
    ("skylakex", "skx_unc_imc0::UNC_M_CAS_COUNT:RD", (0x304, 0)),
    ("cascadelakex", "skx_unc_imc1::UNC_M_CAS_COUNT:WR", (0xc04, 0)),
    ("sapphirerapids", "SPR_UNC_UPI1::UNC_UPI_TxL_FLITS:ALL_DATA", (0xf02, 0)),
    # libpfm has 0x200 and 0x2b7 with a filter.
    ("sapphirerapids", "TOPDOWN:BACKEND_BOUND_SLOTS", (0x2a4, 0)), ("sapphirerapids", "EXE", (0x2b7, 0)),
    ("graniterapids", "FRONTEND_RETIRED.LATE_SWPF", (0x3c6, 0xa)),
    ("lunarlake/cpu_core", "OCR.DEMAND_DATA_RD.L3_MISS", (0x12a, 0x9e7fa000001)),
    ("lunarlake/cpu_core", "OCR.DEMAND_RFO.L3_MISS", (0x12a, 0x9e7fa000002)),
    ("lunarlake/cpu_atom", "OCR.DEMAND_DATA_RD.L3_MISS", (0x1b7, 0x13fbfc00001)),
    ("lunarlake/cpu_atom", "OCR.DEMAND_RFO.L3_MISS", (0x1b7, 0x13fbfc00002)),
])
def test_spellings_as_people_type_them(cpu, spec, code):
    assert encode(cpu, [spec]) == {spec: code}


def check_events(tmp_path, cpu, events, status=0):
    (tmp_path / "c.yaml").write_text(f"presets: []\ngroups:\n  - name: g\n    events: {events}\n")
    return pmustatd("check", "--cpu", cpu, "--config.file", tmp_path / "c.yaml", status=status)


@pytest.mark.parametrize("spec, words", [
    ("inst_retierd:any", "INST_RETIRED.ANY"), ("uops_issued:nothing", "unknown event"), ("cycels/name=c/", "cycles"),
    ("cpuu/event=0x3c/", "did you mean cpu?"), ("cycles:R", "not a modifier"), ("sxk::cycles", "sxk::"),
    ("BR_INST_RETIRED:NEAR_CALL:COND", "cannot be counted as one"), ("UOPS_ISSUED:0x100", "too wide"),
    ("cycles:mg=0:mh=0", "no privilege level"), ("cycles:mg=2", "0 or 1"), ("UOPS_ISSUED:ANY:fe_thres=8", "BUBBLES"),
    ("FRONTEND_RETIRED:LATENCY_GE_8:fe_thres=16", "BUBBLES"), ("FRONTEND_RETIRED:LATENCY_GE_1:fe_thres=4096", "wide"),
    ("sxk_unc_imc0::UNC_M_CAS_COUNT:RD", "sxk_unc_imc0::"), ("spr_unc_imc0::UNC_M_CAS_CUONT:RD", "UNC_M_CAS_COUNT.RD"),
    ("cycles,,instructions", "extra comma"), ("{cycles,instructions", "closing }"), ("{cycles}x", "comma must come"),
])
def test_what_is_wrong_on_every_host_is_refused(tmp_path, spec, words):
    assert words in check_events(tmp_path, "sapphirerapids", f"['{spec}']", status=1).stderr


@pytest.mark.parametrize("cpu, spec", [
    ("sapphirerapids", "cpu/event=0xb7,umask=0x01,offcore_rsp=0x10001/"),
    ("graniterapids", "cpu/config=0x1bb,config1=0x10001/"),
    ("skylakex", "cpu/event=0x2a,umask=0x01,offcore_rsp=0x10001/"),
    ("goldmont", "cpu/event=0xbb,umask=0x01,offcore_rsp=0x10001/"), ("skylakex", "cpu/event=0xb7,umask=0x01/"),
    ("skylakex", "CPU_CLK_UNHALTED:C02"), ("skylakex", "spr::INST_RETIRED:ANY_P"), ("skylakex", "RETIRED_INSTRUCTIONS"),
    ("skylakex", "duration_time"), ("skylakex", "skx_unc_cha0::UNC_M_CAS_COUNT:RD"),
    ("skylakex", "skx_unc_imc0::cycles"),
])
def test_what_this_cpu_cannot_count_is_absent(tmp_path, cpu, spec):
    assert f"{spec}: not measured (unsupported_event)" in check_events(tmp_path, cpu, f"['{spec}']").stdout


def test_libpfms_prefix_names_one_box(tmp_path):
    plan = check_events(tmp_path, "skylakex", "['skx_unc_imc19::UNC_M_CAS_COUNT:RD']").stdout
    assert "no PMU called uncore_imc_19" in plan


@pytest.mark.parametrize("text, specs", [
    ("cycles, instructions:k", ["cycles", "instructions:k"]),
    ("{cycles,cpu/event=0xc7,umask=1/}:uW,r01c7", ["cycles:u", "cpu/event=0xc7,umask=1/u", "r01c7"]),
    ("a{UOPS_ISSUED.ANY}:e, {slots,topdown-retiring}", ["UOPS_ISSUED.ANY", "slots", "topdown-retiring"]),
    ("UOPS_ISSUED.ANY,cmask=2,inv,usr,cycles/name='a,b'/", ["UOPS_ISSUED.ANY,cmask=2,inv,usr", "cycles/name='a,b'/"]),
])
def test_perfs_lists_are_split(text, specs):
    assert list(encode("icelakex", [text])) == specs


@pytest.mark.parametrize("events", [
    "cs:u,faults:u", "'{cs,faults}:u'", "{cs:u,faults:u}", "[{cs:u, faults:u}]", "['cs:u,faults:u']",
    ">-\n      cs:u,\n      faults:u",
])
def test_what_follows_perfs_e_can_be_pasted(start_daemon, events):
    metrics = start_daemon(f"presets: []\naggregate: host\ngroups:\n  - name: g\n    events: {events}\n").scrape()
    assert metrics.one("pmu_events_total", event="cs:u") and metrics.one("pmu_events_total", event="faults:u")


def test_one_name_cannot_stand_for_a_list(tmp_path):
    assert "2 events" in check_events(tmp_path, "skylakex", "[{name: n, event: 'cs,faults'}]", status=1).stderr


@pytest.mark.parametrize("cpu, typo", [("amdzen4", "UOPS_ISUED.ANY"), ("skylakex", "stalled-cycles-backen"),
                                       ("skylakex", "topdown-retirin"), ("neoverse-n1", "ex_ret_brm")])
def test_suggestions_are_events_of_this_cpu(cpu, typo):
    message = pmustatd("encode", "--cpu", cpu, typo, status=1).stderr
    suggested = re.split(", | or ", message.partition("did you mean ")[2].rstrip("?\n"))
    assert "unknown event" in message
    assert suggested == [""] or list(encode(cpu, suggested)) == suggested


def test_zens_driver_has_no_generic_events_of_the_last_cache():
    assert "LLC-loads" in pmustatd("encode", "--cpu", "skylakex", "LLC-loadz", status=1).stderr
    assert "LLC-loads" not in pmustatd("encode", "--cpu", "amdzen4", "LLC-loadz", status=1).stderr
    assert "LLC-loads" not in pmustatd("list", "--cpu", "amdzen4").stdout


def test_every_name_that_list_prints_is_taken():
    for cpu in pmustatd("list", "--cpus").stdout.split():
        names = pmustatd("list", "--cpu", cpu).stdout.split()
        assert "cycles" in names and list(encode(cpu, names)) == names


# One of each kind, from the vendors' manuals. The next two tests check many more, where their tables are at hand.
@pytest.mark.parametrize("cpu, expected", [
    ("sapphirerapids", {"INST_RETIRED.ANY": (0xc0, 0), "CPU_CLK_UNHALTED.REF_TSC": (0x300, 0),
                        "CYCLE_ACTIVITY.STALLS_L2_MISS": (0x50005a3, 0), "UOPS_RETIRED.MS": (0x4c2, 8),
                        "OCR.DEMAND_DATA_RD.ANY_RESPONSE": (0x12a, 0x10001)}),
    ("goldmont", {"CPU_CLK_UNHALTED.CORE_P": (0x3c, 0), "CPU_CLK_UNHALTED.REF": (0x13c, 0)}),
    ("amdzen4", {"fp_ret_sse_avx_ops.all": (0x1f03, 0), "ex_ret_fused_instr": (0x1000000d0, 0)}),
    ("power10", {"PM_FLOP_CMPL": (0x100f4, 0)}), ("neoverse-v2", {"STALL_SLOT_BACKEND": (0x3d, 0)}),
    # FreeBSD's names: one that Intel renamed, a slip, one that Intel withdrew, and one where Intel's code wins.
    ("haswell", {"MEM_LOAD_UOPS_RETIRED.LLC_HIT": (0x4d1, 0), "MOVE_ELIMINATION.SMID_ELIMINATED": (0x258, 0),
                 "BR_MISP_EXEC.DIRECT_NEAR_CALL": (0x9089, 0), "CPL_CYCLES.RING0": (0x15c, 0)}),
])
def test_built_in_names_have_the_vendors_codes(cpu, expected):
    assert encode(cpu, expected) == expected


def test_known_good_encodings():
    for cpu, rows in itertools.groupby(rows_of("data/encodings.tsv"), lambda row: row[0]):
        expected = {row[1]: (int(row[2], 16), int(row[3], 16)) for row in rows}
        assert encode(cpu, expected) == expected


def test_freebsds_haswell_names():
    expected = {name: int(event, 16) | int(umask, 16) << 8 | int(edge) << 18 | int(inv) << 23 | int(cmask) << 24
                for name, _, event, umask, cmask, edge, inv, *_ in rows_of("data/haswell-names.tsv")}
    assert len(expected) == 194
    assert {name: codes[0] for name, codes in encode("haswell", expected).items()} == expected


RESPONSE_BITS = {
    **dict(zip("REQ_DMND_DATA_RD REQ_DMND_RFO REQ_DMND_IFETCH REQ_WB REQ_PF_DATA_RD REQ_PF_RFO REQ_PF_IFETCH "
               "REQ_PF_LLC_DATA_RD REQ_PF_LLC_RFO REQ_PF_LLC_IFETCH REQ_BUS_LOCKS REQ_STRM_ST".split(), range(12))),
    **dict(zip("REQ_OTHER RES_ANY RES_SUPPLIER_NO_SUPP RES_SUPPLIER_LLC_HITM RES_SUPPLIER_LLC_HITE "
               "RES_SUPPLIER_LLC_HITS RES_SUPPLIER_LLC_HITF RES_SUPPLIER_LOCAL".split(), range(15, 23))),
    **dict(zip("RES_SNOOP_SNP_NONE RES_SNOOP_SNP_NO_NEEDED RES_SNOOP_SNP_MISS RES_SNOOP_HIT_NO_FWD "
               "RES_SNOOP_HIT_FWD RES_SNOOP_HITM RES_NON_DRAM".split(), range(31, 38))),
    "DMND_DATA_RD": 0, "RES_SUPPLIER_SUPP": 17,
}


def test_freebsds_response_keywords():
    expected = {f"OFF_CORE_RESPONSE_1,rsp={word.lower()}+REQ_OTHER": (0x1bb, 1 << bit | 1 << 15)
                for word, bit in RESPONSE_BITS.items()}
    assert encode("haswell", expected) == expected


def test_each_core_type_has_its_own_code():
    name = "UOPS_ISSUED.ANY"
    assert encode("alderlake/cpu_core", [name]) == {name: (0x1ae, 0)}
    assert encode("sierraforest", [name]) == {name: (0x0e, 0)}
    assert encode("alderlake/cpu_atom", ["TOPDOWN_RETIRING.ALL"]) == {"TOPDOWN_RETIRING.ALL": (0xc2, 0)}


@pytest.mark.parametrize("pattern", ["scalar_doub", "fp_*.scalar_double"])
def test_list_needs_no_privilege_and_searches(pattern):
    names = run("setpriv", "--bounding-set=-all", "--inh-caps=-all", BINARY, "list", "--cpu", "skylakex", pattern)
    assert names.stdout == "FP_ARITH_INST_RETIRED.SCALAR_DOUBLE\n"


def test_a_tracepoint_counts(start_daemon):
    mount = ["unshare", "--mount", "sh", "-c", 'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh"]
    if run(*mount, "test", "-d", "/sys/kernel/tracing/events/sched", status=None).returncode:
        pytest.skip("tracefs cannot be mounted here")
    daemon = start_daemon("groups: [{name: g, events: ['sched:sched_swit*']}]", prefix=mount)
    daemon.wait_for_metrics(lambda metrics: metrics.total("pmu_events_total", event="sched:sched_switch") > 10,
                            "switches")
