"""Spellings and the built-in names, through `encode` and `list`."""
import csv
import itertools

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
    daemon = start_daemon("groups: [{name: g, events: ['sched:sched_switch']}]", prefix=mount)
    daemon.wait_for_metrics(lambda metrics: metrics.total("pmu_events_total", event="sched:sched_switch") > 10,
                            "switches")
