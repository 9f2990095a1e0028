"""Uncore events by name. The expected codes are by the registers' layouts in the kernel's drivers."""
import json

import pytest

from harness import pmustatd
from harness.events import encode


@pytest.mark.parametrize("cpu, expected", [
    ("skylakex", {"UNC_M_CAS_COUNT.RD": (0x0304, 0), "UNC_CHA_TOR_INSERTS.IA_MISS_DRD": (0x2135, 0x40433 << 32)}),
    ("icelakex", {"unc_m_cas_count.rd": (0x0f04, 0), "UNC_UPI_TxL_FLITS.ALL_DATA": (0x0f02, 0)}),
    ("sapphirerapids", {"UNC_CHA_TOR_INSERTS.IA_MISS_DRD": (0xc817fe << 32 | 0x0135, 0),
                        "UNC_M_CAS_COUNT.RD/thresh=2/": (0x0200cf05, 0),
                        "uncore_imc_1/UNC_M_CAS_COUNT.WR/": (0xf005, 0),
                        "cha/UNC_CHA_CLOCKTICKS,edge/": (0x040001, 0)}),
    ("graniterapids", {"UNC_M_CAS_COUNT_SCH1.RD": (0xcf06, 0)}),
    ("amdzen3", {"l3_misses": (0x0104, 0)}),
    ("amdzen4", {"l3_misses": (0x0104, 0), "umc_cas_cmd.wr": (0x020a, 0),
                 "local_processor_read_data_beats_cs4": (0x01_0700_fe1f, 0)}),
])
def test_built_in_names(cpu, expected):
    assert encode(cpu, expected) == expected


@pytest.mark.parametrize("cpu", ["skylakex", "icelakex", "sapphirerapids", "sierraforest", "amdzen2", "amdzen5"])
def test_list_shows_them(cpu):
    assert len(pmustatd("list", "--cpu", cpu, "l3_*" if "zen" in cpu else "UNC_*").stdout.split()) >= 5


@pytest.mark.parametrize("cpu, spec, message", [
    ("sapphirerapids", "UNC_M_CAS_COUNT.RDD", "did you mean UNC_M_CAS_COUNT.RD"),
    ("sapphirerapids", "uncore_cha/UNC_M_CAS_COUNT.RD/", "an event of the imc PMU"),
    ("sapphirerapids", "UNC_M_CAS_COUNT.RD:u", "every privilege level"),
    ("amdzen4", "UNC_M_CAS_COUNT.RD", "amdzen4 has no such event"),
])
def test_mistakes(cpu, spec, message):
    assert message in pmustatd("encode", "--cpu", cpu, spec, status=1).stderr


def test_one_config_serves_both_vendors(tmp_path):
    (tmp_path / "c.yaml").write_text("presets: [memory]\nmetrics: [{name: a, expr: l3_misses / seconds},"
                                     " {name: b, expr: UNC_M_CAS_COUNT.RD / seconds}]")
    for cpu, absent in [("amdzen4", "b"), ("amdzen5", "b"), ("graniterapids", "a")]:
        output = pmustatd("check", "--cpu", cpu, "--config.file", tmp_path / "c.yaml").stdout
        assert [line.split(":")[0].strip() for line in output.splitlines() if "not measured" in line][:1] == [absent]
        assert "memory: not measured" not in output


INTELS = [
    {"Unit": "CHA", "EventName": "OURS.WIDE", "EventCode": "0x35", "UMask": "0x01", "UMaskExt": "0x00abcdef",
     "PortMask": "0x00", "Filter": "na", "FILTER_VALUE": "0"},
    {"Unit": "IIO", "EventName": "OURS.PORT", "EventCode": "0x83", "UMask": "0x04", "UMaskExt": "0x00070020",
     "PortMask": "0x0002", "FCMask": "0x07"},
    {"Unit": "UPI LL", "EventName": "OURS.FILTERED", "EventCode": "0x02", "UMask": "0x0f", "Filter": "Filter1",
     "FILTER_VALUE": "0x433"},
    {"Unit": "iMC", "EventName": "OURS.FIXED", "EventCode": "0x00", "UMask": "0x01", "Counter": "FIXED"},
]
LINUXS = [
    {"Unit": "CHA", "EventName": "OURS.WIDE", "EventCode": "0x35", "UMask": "0xabcdef01"},
    {"Unit": "IIO", "EventName": "OURS.PORT", "EventCode": "0x83", "UMask": "0x4", "PortMask": "0x2", "FCMask": "0x07"},
    {"Unit": "UPI", "EventName": "OURS.FILTERED", "EventCode": "0x2", "UMask": "0xf",
     "Filter": "config1=0x43300000000"},
    {"Unit": "iMC", "EventName": "OURS.FIXED", "EventCode": "0xff", "Counter": "FIXED"},
]


@pytest.mark.parametrize("entries", [INTELS, LINUXS], ids=["intel", "linux"])
def test_from_a_catalog(tmp_path, entries):
    broken = [{"Unit": "CHA", "EventName": "OURS.BROKEN", "EventCode": "#REF!"},
              {"Unit": "IIO", "EventName": "OURS.FREE", "EventCode": "0x0", "CounterType": "FREERUN"},
              *({"Unit": "CHA", "EventName": "OURS.TWICE", "EventCode": code} for code in ("0x1", "0x1", "0x2")),
              {"Unit": "PCU", "EventName": "OURS.ELSEWHERE", "EventCode": "0x1"}]
    (tmp_path / "x").write_text(json.dumps(entries + broken))
    expected = {"OURS.WIDE": (0xabcdef << 32 | 0x0135, 0), "OURS.PORT": (7 << 48 | 2 << 36 | 0x0483, 0),
                "OURS.FILTERED": (0x0f02, 0x433 << 32), "OURS.FIXED": (0xff, 0)}
    assert encode("sapphirerapids", expected, tmp_path / "x") == expected
    for name, message in [("BROKEN", "not a number"), ("FREE", "free-running"), ("TWICE", "twice"),
                          ("ELSEWHERE", "no pcu PMU")]:
        assert message in pmustatd("encode", "--cpu", "sapphirerapids", "--catalog", tmp_path / "x", f"OURS.{name}",
                                   status=1).stderr


def test_another_generations_file_is_not_counted_with(tmp_path):
    names = pmustatd("list", "--cpu", "sapphirerapids", "UNC_M_*").stdout.split()
    (tmp_path / "x").write_text(json.dumps([{"Unit": "iMC", "EventName": name, "EventCode": "0x4"} for name in names]))
    (tmp_path / "c.yaml").write_text("catalogs: [x]")
    assert "uncore events of another CPU than sapphirerapids, so it is not used" in pmustatd(
        "check", "--cpu", "sapphirerapids", "--config.file", tmp_path / "c.yaml").stderr
