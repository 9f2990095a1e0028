"""Vendors' catalogs: made-up ones in each format, and real ones where they are at hand."""
import csv
import io
import json
import re

import pytest

from harness import pmustatd, shared
from harness.events import encode

EVENTS = [
    {"EventName": "OURS.PLAIN", "EventCode": "0x24", "UMask": "0x3F", "BriefDescription": 'Some "quoted" words'},
    {"EventName": "OURS.ALL_FIELDS", "EventCode": "0x0E", "UMask": "0x01", "CounterMask": "10", "Invert": "1",
     "EdgeDetect": "1", "AnyThread": "1"},
    {"EventName": "OURS.FIXED", "EventCode": "0x00", "UMask": "0x02", "Counter": "Fixed counter 2"},
    {"EventName": "OURS.OFFCORE", "EventCode": "0xB7, 0xBB", "UMask": "0x01", "MSRIndex": "0x1a6,0x1a7",
     "MSRValue": "0x3F803C0001", "Counter": "0,1,2,3"},
    {"EventName": "UOPS_ISSUED.ANY", "EventCode": "0x0E", "UMask": "0x02"},
]
EXPECTED = {"OURS.PLAIN": (0x3f24, 0), "ours.all_fields": (0x0aa4010e, 0), "OURS.FIXED": (0x3c, 0),
            "OURS.OFFCORE": (0x1b7, 0x3f803c0001), "UOPS_ISSUED.ANY": (0x20e, 0)}
COLUMNS = [*dict.fromkeys(key for event in EVENTS for key in event), "Unheard"]
TSV = "# A title\n" + "".join("\t".join(row) + "\n" for row in [
    COLUMNS, *([event.get(column, "0") for column in COLUMNS] for event in EVENTS)])


def from_spreadsheet(delimiter, columns):
    out = io.StringIO()
    writer = csv.DictWriter(out, columns, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows([*EVENTS, {}])
    return out.getvalue()


@pytest.mark.parametrize("text", [
    json.dumps(EVENTS),
    "\ufeff\r\n" + json.dumps({"Header": {"Version": "1"}, "Events": EVENTS}, indent=1).replace("\n", "\r\n"),
    json.dumps([{key.lower(): value for key, value in event.items()} | {"New": [1]} for event in EVENTS]),
    TSV, "\ufeff" + TSV.replace("\n", " \r\n\r\n"), TSV.replace("\n", "\t\t\r"), TSV.lower(),
    from_spreadsheet("\t", COLUMNS[::-1]), from_spreadsheet(";", COLUMNS), from_spreadsheet(",", COLUMNS),
    TSV.replace("CounterMask", "Counter Mask").replace("MSRValue", "msr_value"),
    TSV.replace("CounterMask", "CMask").replace("Invert", "Inv").replace("EdgeDetect", "Edge")
       .replace("EventName", "Event Name").replace("UMask", "Unit Mask").replace("EventCode", "Event select"),
    TSV.replace("EventName", "Event"), TSV.replace("\t", "\u00a0\t"), TSV.replace("\n", "\t" * 2000 + "\n"),
    "".join("x\t" * 200 + line + "\n" for line in TSV.splitlines()[1:]),
    "sep=|\n" + TSV.replace("\t", "|"), json.dumps(EVENTS).replace("UMask", "UnitMask"),
    json.dumps([event | {"Ticket": 12, "Mask notes": "1", "Threshold": "0", "Name": "Ours"} for event in EVENTS]),
    TSV.replace("\t10\t1\t", "\t10.0\t1.0\t"),
], ids="json header json-case tsv tsv-crlf tsv-cr tsv-case spreadsheet semicolons commas spaced synonyms event nbsp "
       "padded wide sep json-synonym describing floats".split())
def test_every_form_gives_the_same_events(tmp_path, text):
    (tmp_path / "events").write_bytes(text.encode())
    assert encode("haswell", EXPECTED, tmp_path / "events") == EXPECTED


@pytest.mark.parametrize("text, message", [
    ('[{"EventName": "A",\n "EventCode" "1"}]', r"x:2: not valid JSON"),
    (json.dumps([EVENTS[0], {"EventName": "A", "EventCode": "0xZZ"}]), r"x: entry 2: A: EventCode is '0xZZ'"),
    (json.dumps([{"EventName": "A", "EventCode": "24"}]), r"entry 1: A: .*0x3c"),
    (json.dumps([{"EventName": "A", "EventCode": "0x1", "CounterMask": "256"}]), r"CounterMask .* too wide"),
    (json.dumps([{"EventName": "A"}]), r"entry 1: A: it has no EventCode"),
    (json.dumps([{"EventCode": "0x1"}]), r"entry 1: its EventName is missing"),
    (json.dumps([EVENTS[0], EVENTS[0] | {"UMask": "0x1"}]), r"OURS.PLAIN is there twice"),
    (json.dumps([{"ArchStdEvent": "NO_SUCH"}]), r"NO_SUCH is not defined"),
    ("{}", r"no event"), ("EVENT_A 0x01 PMC\nUMASK_ 0x10\n", r"x:2: .*EventName"),
    (TSV.replace("quoted", "a\nb"), r"x:3: .*line break"),
    (TSV + "CUT\t0x1\t0x1", r"x:8: the row has no CounterMask"),
    (TSV.replace("quoted", "a\tb"), r"x:3: the row has 13 cells"),
    (TSV.replace("\t", " "), r"x:2: .*tabs"),
    (TSV.replace("UMask", "Bits"), r"x:2: .*no column UMask"),
    (TSV.replace("CounterMask", "Threshold"), r"x:4: .*unknown field 'Threshold' is 10"),
    (TSV.replace("Invert", "Invret"), r"x:4: .*unknown field 'Invret'"),
    (json.dumps([EVENTS[0] | {"Extra": "0x40"}]), r"entry 1: .*unknown field 'Extra'"),
    (json.dumps([EVENTS[0] | {"ExtSel": "1"}]), r"entry 1: .*sets ExtSel"),
    (json.dumps([EVENTS[1] | {"CMask": 2}]), r"entry 1: CounterMask is given twice"),
    (json.dumps({"A": EVENTS[0]}), r"x: its events must be a list"),
    (TSV.replace("Unheard", "x\t" * 1100 + "CMask"), r"x:2: .*limit of 1023 columns"),
    (TSV.replace("OURS.FIXED", "#REF!"), r"x:5: .*#REF!"), (TSV.replace("OURS.FIXED", "#BEZUG!"), r"x:5: .*#BEZUG!"),
    (TSV + "#REF!\n", r"x:8: .*#REF!"), (TSV.replace("Invert", "#N/A"), r"x:2: .*#N/A"),
    ("EventName\tEventCode\tUMask\tCounterMask\tCounter Mask\nA\t0x1\t0x1\t1\t2\n", r"x:1: .*Counter Mask twice"),
    (TSV.encode("utf-16"), r"x: .*UTF-16"),
    ("\n1[\n2 {\n", r"x:2: .*line numbers"),
], ids=lambda value: str(value)[-25:])
def test_a_broken_catalog_names_the_place_and_the_cause(tmp_path, text, message):
    (tmp_path / "x").write_bytes(text.encode() if isinstance(text, str) else text)
    assert re.search(message, pmustatd("list", "--cpu", "haswell", "--catalog", tmp_path / "x", status=1).stderr)


def test_a_file_in_a_directory_gets_what_it_would_get_alone(tmp_path):
    (tmp_path / "README.md").write_text("[![badge](x)](y) has the columns EventName, EventCode")
    with (tmp_path / "all.tar.gz").open("wb") as tarball:
        tarball.truncate(65 << 20)
    (tmp_path / "notes").write_text("Ask before you change these.")
    (tmp_path / "one.json").write_text(json.dumps(EVENTS[-1]))
    result = pmustatd("encode", "--cpu", "haswell", "--catalog", tmp_path, "UOPS_ISSUED.ANY")
    assert result.stdout == "UOPS_ISSUED.ANY\t0x20e\t0x0\n"
    assert re.fullmatch(r"warn: \S+/notes is not a catalog.*\n", result.stderr)

    bad = tmp_path / "more.txt"
    for spoil in (lambda: bad.write_bytes(TSV.encode("utf-16")), lambda: bad.symlink_to("gone"),
                  lambda: bad.write_text("Nom;Valeur\nA;0x3c\n")):
        spoil()
        alone, among = (pmustatd("list", "--cpu", "haswell", "--catalog", path, status=1) for path in (bad, tmp_path))
        assert among.stderr == alone.stderr
        bad.unlink()


@pytest.mark.parametrize("content, words", [
    ({"UOPS_ISSUED.ANY": {"Code": "0x0e", "UMask": "0x02"}}, "must be a list"),
    ({"data": [{"Event Name": "UOPS_ISSUED.ANY", "Event Code": "0x0e", "UMask": "0x02"}]}, "must be a list"),
    ([{"Name": "UOPS_ISSUED.ANY", "Event": 14, "UMask": "0x02"}], "no EventCode"),
    ([EVENTS[-1] | {"Modifiers": {"cmask": 1}}], "Modifiers"), ([EVENTS[-1] | {"c": 1}], "'c'"),
])
def test_a_code_that_cannot_be_placed_is_refused_in_a_directory_too(tmp_path, content, words):
    (tmp_path / "good.json").write_text(json.dumps(EVENTS[:1]))
    (tmp_path / "odd.json").write_text(json.dumps(content))
    assert words in pmustatd("encode", "--cpu", "haswell", "--catalog", tmp_path, "UOPS_ISSUED.ANY", status=1).stderr


def test_a_table_of_changed_events_is_no_changelog(tmp_path):
    (tmp_path / "CHANGELOG").write_text("The mask is now 0x02.")
    (tmp_path / "changed-events.txt").write_text(TSV)
    assert encode("haswell", EXPECTED, tmp_path) == EXPECTED


@pytest.mark.parametrize("umask, config", [("0x18", 0x60c7), ("0x20", 0x20c7)], ids=["known-wrong", "users-own"])
def test_a_catalog_does_not_undo_a_correction(tmp_path, umask, config):
    name = "FP_ARITH_INST_RETIRED.8_FLOPS"
    (tmp_path / "x").write_text(json.dumps([{"EventName": name, "EventCode": "0xC7", "UMask": umask}]))
    assert encode("skylakex", [name], tmp_path / "x") == {name: (config, 0)}


def test_fixed_counters_as_intels_oldest_files_list_them(tmp_path):
    (tmp_path / "x").write_text(json.dumps([
        {"EventName": "INST_RETIRED.ANY", "EventCode": "0xA", "UMask": "0x0", "Counter": "Fixed counter 1"}]))
    assert encode("bonnell", ["INST_RETIRED.ANY"], tmp_path / "x") == {"INST_RETIRED.ANY": (0xc0, 0)}


@pytest.mark.parametrize("document", [
    {"cpuid": "0x41d0c", "counters": 6,
     "events": [{"code": 257, "name": "OURS", "refs": [0], "event_bits": 1, "description": "Words"}, {"code": 3}]},
    {"product_configuration": {"implementer": "0x41", "part_num": "0xd0c"}, "metrics": {"ipc": {"formula": "1"}},
     "events": {"OURS": {"code": "0x0101", "title": "Words", "accesses": ["PMU"], "product_defined": True}}},
], ids=["data", "telemetry"])
def test_arms_own_files_serve_the_core_that_they_name(tmp_path, document):
    (tmp_path / "x").write_text(json.dumps(document))
    assert encode("neoverse-n1", ["OURS"], tmp_path / "x") == {"OURS": (0x101, 0)}
    assert pmustatd("list", "--cpu", "neoverse-n1", "--catalog", tmp_path / "x", "OURS").stdout == "OURS\tWords\n"
    refused = pmustatd("encode", "--cpu", "neoverse-v1", "--catalog", tmp_path / "x", "OURS", status=1)
    assert "another CPU" in refused.stderr


def test_a_name_with_colons_can_be_used(tmp_path):
    name = "OFFCORE_RESPONSE:request=OURS:response=L3_HIT.ANY"
    (tmp_path / "x").write_text(json.dumps([EVENTS[3] | {"EventName": name}]))
    expected = {name: (0x1b7, 0x3f803c0001), name + ":c=1:u": (0x10001b7, 0x3f803c0001)}
    assert encode("haswell", expected, tmp_path / "x") == expected


def test_list_shows_and_searches_descriptions(tmp_path):
    (tmp_path / "x").write_text(from_spreadsheet("\t", COLUMNS))
    listed = pmustatd("list", "--cpu", "haswell", "--catalog", tmp_path / "x", "WORDS")
    assert listed.stdout == 'OURS.PLAIN\tSome "quoted" words\n'


def test_linuxs_tree_is_chosen_by_architecture_and_mapfile(tmp_path):
    files = {
        "arm64/mapfile.csv": "# midr\n0x00000000410fd0c0,v1,arm/n1,core\n",
        "arm64/common.json": [{"EventName": "STANDARD", "EventCode": "0x23"}],
        "arm64/arm/n1/a.json": [{"ArchStdEvent": "STANDARD"}, {"MetricName": "ipc"}],
        "x86/mapfile.csv": "Family-model,Version,Filename,EventType\nGenuineIntel-6-(97|9A),v1,adl,core\n"
                           "AuthenticAMD-25-[[:xdigit:]]+,v1,zen,core\n",
        "x86/zen/a.json": [{"EventName": "STANDARD", "EventCode": "0x1a0", "UMask": "0x1e"}],
        "x86/adl/a.json": [{"EventName": "STANDARD", "EventCode": code, "Unit": unit}
                           for code, unit in [("0xc4", "cpu_core"), ("0xc5", "cpu_atom"), ("0x1", "iMC")]],
    }
    for name, content in files.items():
        (tmp_path / "arch" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "arch" / name).write_text(content if isinstance(content, str) else json.dumps(content))
    for cpu, config in [("neoverse-n1", 0x23), ("amdzen4", 0x100001ea0), ("alderlake/cpu_core", 0xc4),
                        ("alderlake/cpu_atom", 0xc5)]:
        assert encode(cpu, ["STANDARD"], tmp_path) == {"STANDARD": (config, 0)}
    assert encode("neoverse-n1", ["STANDARD"], tmp_path / "arch/arm64/arm/n1/a.json") == {"STANDARD": (0x23, 0)}


# The next two tests check every event against Intel's own files, where those are at hand.
def intel_encoding(event):
    """By the register's layout in Intel's manual, and the kernel's codes for the fixed counters."""
    def first(key):
        return int(event.get(key, "0").split(",")[0], 0)
    config = first("EventCode") | first("UMask") << 8
    if event["Counter"].startswith("Fixed") and event["EventName"] != "INST_RETIRED.PREC_DIST":
        config = {0x100: 0xc0, 0x200: 0x3c}.get(config, config)
    config |= first("EdgeDetect") << 18 | first("AnyThread") << 21 | first("Invert") << 23
    return config | first("CounterMask") << 24, first("MSRValue")


@pytest.mark.parametrize("cpu, path", [
    ("sapphirerapids", "SPR/events/sapphirerapids_core.json"), ("haswell", "HSW/events/haswell_core.json"),
    ("goldmont", "GLM/events/goldmont_core.json"),
    ("alderlake/cpu_core", "ADL/events/alderlake_goldencove_core.json"),
    ("alderlake/cpu_atom", "ADL/events/alderlake_gracemont_core.json"),
])
def test_intels_tree_and_the_built_in_table_agree_with_intel(cpu, path):
    tree = shared("catalogs/intel")
    expected = {event["EventName"]: intel_encoding(event)
                for event in json.loads((tree / path).read_text())["Events"]}
    assert encode(cpu, expected, tree) == expected
    built_in = set(pmustatd("list", "--cpu", cpu).stdout.split()) & set(expected)
    assert built_in == set(expected) or cpu.startswith("alderlake")  # where Intel is ahead of Linux
    assert encode(cpu, built_in) == {name: expected[name] for name in built_in}


def test_every_row_of_the_goldmont_table():
    path = shared("seeds/001_edf75b3b68bf90c3.txt")
    rows = csv.DictReader((line for line in path.read_text().splitlines() if line[0] != "#"), delimiter="\t")
    expected = {row["EventName"]: intel_encoding(row) for row in rows}
    assert encode("goldmont", expected, path) == expected


def test_intels_tree_is_chosen_by_model_stepping_and_core_type(tmp_path):
    rows = [("55-[01234]", "core", ""), ("55-[56789ABCDEF]", "core", ""), ("8F", "core", ""),
            ("97", "hybridcore", "Atom"), ("97", "hybridcore", "Core")]
    mapfile = "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
    for umask, (model, kind, role) in enumerate(rows, 1):
        mapfile += f"GenuineIntel-6-{model},V1,/{umask}/events/core.json,{kind},,,{role}\n"
        (tmp_path / f"{umask}/events").mkdir(parents=True)
        (tmp_path / f"{umask}/events/core.json").write_text(
            json.dumps({"Header": {}, "Events": [{"EventName": "OURS", "EventCode": "0x24", "UMask": hex(umask)}]}))
    (tmp_path / "mapfile.csv").write_text(mapfile)
    cpus = ["skylakex", "cascadelakex", "sapphirerapids", "alderlake/cpu_atom", "alderlake/cpu_core"]
    for umask, cpu in enumerate(cpus, 1):
        assert encode(cpu, ["OURS"], tmp_path) == {"OURS": (umask << 8 | 0x24, 0)}
    assert encode("haswell", ["OURS"], tmp_path / "3") == {"OURS": (0x324, 0)}
    assert "no row for this CPU" in pmustatd("list", "--cpu", "haswell", "--catalog", tmp_path).stderr


def test_another_cpus_file_is_not_counted_with(tmp_path):
    codes = encode("goldmont", pmustatd("list", "--cpu", "goldmont", "*_*.*").stdout.split())
    (tmp_path / "x").write_text("EventName\tEventCode\tUMask\n" + "".join(
        f"{name}\t{config & 0xff:#x}\t{config >> 8:#x}\n" for name, (config, _) in codes.items() if config < 0x10000))
    (tmp_path / "c.yaml").write_text("{catalogs: [x], metrics: [{name: m, expr: UOPS_RETIRED.FPDIV}]}")
    result = pmustatd("check", "--cpu", "sapphirerapids", "--config.file", tmp_path / "c.yaml")
    assert "events of goldmont, not of sapphirerapids" in result.stderr
    assert "m: not measured (unsupported_event)" in result.stdout
    assert pmustatd("check", "--cpu", "goldmont", "--config.file", tmp_path / "c.yaml").stderr == ""


def test_a_file_for_power_as_pasted_from_a_web_page(tmp_path):
    text = json.dumps([{"EventCode": "0x0003C0000001C040", "EventName": "PM_OURS"}], indent=2)
    numbered = "".join(f"{number}{line}\n" for number, line in enumerate(text.splitlines(), 1))
    (tmp_path / "paste").write_text("The file at some commit\n" + numbered)
    assert re.search(r"paste:1: .*line numbers", pmustatd("list", "--catalog", tmp_path / "paste", status=1).stderr)
    (tmp_path / "inside").write_text(text)
    assert encode("power10", ["PM_OURS"], tmp_path / "inside") == {"PM_OURS": (0x3c0000001c040, 0)}
