"""`pmustatd import` of LIKWID's group files, and its event file as a catalog. The unit tests have the values."""
import os
import re
from pathlib import Path

import pytest
import yaml

from harness import ROOT, pmustatd
from harness.paths import shared

GROUP = """\
SHORT Stalls at issue

EVENTSET
FIXC0 INSTR_RETIRED_ANY
PMC0  L1D_REPLACEMENT
PMC3:EDGEDETECT:THRESHOLD=0x2 UOPS_ISSUED_ANY

METRICS
Runtime [s] time
Fill "volume" [GBytes]  64.E-09*PMC0
Bursts: per 1k  1000*PMC3:EDGEDETECT:THRESHOLD=0x2/FIXC0

LONG
Free text; PMC9 = nothing
"""
BURSTS = "UOPS_ISSUED_ANY_EDGEDETECT_THRESHOLD_0X2"
CONFIG = {
    "presets": [], "match": ["sapphirerapids"],
    "groups": [{"name": "likwid_my_group", "events": [
        {"name": "INSTR_RETIRED_ANY", "event": "instructions:u"},
        {"name": "L1D_REPLACEMENT", "event": "L1D.REPLACEMENT:u"},
        {"name": BURSTS, "event": "cpu/UOPS_ISSUED.ANY,edge=0x1,cmask=0x2/u"}]}],
    "metrics": [
        {"name": "likwid_my_group_fill_volume_gbytes", "type": "counter", "expr": "6.4e-08 * L1D_REPLACEMENT",
         "help": 'Fill "volume" [GBytes]'},
        {"name": "likwid_my_group_bursts_per_1k", "expr": f"1000 * {BURSTS} / INSTR_RETIRED_ANY",
         "help": "Bursts: per 1k"}],
}
EVENT_FILE = """\
# In LIKWID's format.
EVENT_HEAT 0x00 TMP0
UMASK_HEAT 0x00

EVENT_OWN                   0x1A0 PMC0|PMC1
UMASK_OWN_PLAIN             0x01 # a remark
OPTIONS_OWN_EDGES           EVENT_OPTION_THRESHOLD_MASK
DEFAULT_OPTIONS_OWN_EDGES   EVENT_OPTION_THRESHOLD=0x3,EVENT_OPTION_EDGE=1,EVENT_OPTION_INVERT=0x1
UMASK_OWN_EDGES             0x02
UMASK_OWN_LATER             0x04
UMASK_OWN_PLAIN             0x08
UMASK_OWN_OBSCURE           0x01 0x00 0x11
EVENT_RETIRED_INSTRUCTIONS  0xC1 PMC
UMASK_RETIRED_INSTRUCTIONS  0x00
EVENT_CAS                   0x0A UMC
DEFAULT_OPTIONS_CAS_OUT     EVENT_OPTION_MASK0=0x2
UMASK_CAS_OUT               0x00
"""


def convert(tmp_path, text, *options, status=0, directory="SPR"):
    path = Path(directory, "My group.txt")
    (tmp_path / directory).mkdir(exist_ok=True)
    (tmp_path / path).write_bytes(text.encode() if isinstance(text, str) else text)
    return pmustatd("import", *options, path, status=status, cwd=tmp_path)


def encodings(cpu, specs, *options):
    lines = pmustatd("encode", "--cpu", cpu, *options, *specs, status=None).stdout.splitlines()
    return {spec: (int(config, 16), int(config1, 16)) for spec, config, config1 in (x.split("\t") for x in lines)}


def check(tmp_path, config, cpu):
    (tmp_path / "config.yaml").write_text(config)
    return pmustatd("check", "--cpu", cpu, "--config.file", tmp_path / "config.yaml").stdout


@pytest.mark.parametrize("text", [
    GROUP, "\ufeff" + GROUP.replace("\n", " \r\n"), GROUP.replace("\n", "\n\n  "), GROUP.replace("\n\n", "\n"),
    GROUP.replace("  ", "\t"), GROUP.replace("PMC0  L1D_REPLACEMENT", "# why\npmc0 l1d_replacement # fills"),
    GROUP.encode() + b"caf\xe9\n",
], ids=["clean", "windows", "blank lines", "no blank lines", "tabs", "comments", "latin-1 in the long text"])
def test_a_group_keeps_its_events_and_formulas(tmp_path, text):
    result = convert(tmp_path, text)
    assert yaml.safe_load(result.stdout) == CONFIG and result.stderr == ""
    assert "pmu_likwid_my_group_fill_volume_gbytes_total" in check(tmp_path, result.stdout, "sapphirerapids")


def test_the_flag_overrides_the_directory(tmp_path):
    assert yaml.safe_load(convert(tmp_path, GROUP, "--cpu", "icelakex").stdout)["match"] == ["icelakex"]
    config = yaml.safe_load(convert(tmp_path, "REQUIRE_NOHT\n" + GROUP, "--cpu", "alderlake", directory="x").stdout)
    assert (config["match"], config["when"]) == (["alderlake/cpu_core"], "smt_on == 0")


@pytest.mark.parametrize("old, new, message", [
    ("L1D_REPLACEMENT", "L1D_REPLACEMNT", r":5: sapphirerapids has no event L1D_REPLACEMNT; .*--cpu.*--catalog"),
    ("PMC0  L1D", "PMC0 L1D ", r":5: .*a counter and an event"),
    ("PMC0  L1D", "FIXC0 L1D", r":5: line 4 gives FIXC0 another event"),
    ("PMC0  L1D", "PMC0:SLICE=1 L1D", r":5: the option SLICE"),
    ("0x2 UOPS", "0x200 UOPS", r":6: .*cmask"),
    ("09*PMC0", "09*PMC1", r":10: 'PMC1' is not a counter"),
    ("09*PMC0", "09 * PMC0", r":10: .*without spaces"),
    ("09*PMC0", "09*(PMC0", r":10: .*\)"),
    ("64.E", "64,5E", r":10: "),
    ("Runtime [s] time", "time", r":9: .*a name and a formula"),
    ("METRICS", "LUA", r":8: a LUA section"),
    ("EVENTSET", "EVENTS", r": it has no events"),
    ("\nMETRICS", "".join(f"PMC{n + 9} L1D_REPLACEMENT\n" for n in range(1030)), r":1028: .*limit of 1024"),
], ids=lambda text: text[:20])
def test_a_broken_group_names_the_line_and_prints_nothing(tmp_path, old, new, message):
    result = convert(tmp_path, GROUP.replace(old, new), status=1)
    assert re.search("My group.txt" + message, result.stderr) and result.stdout == ""


def test_what_cannot_be_counted_is_left_out_with_its_line(tmp_path):
    text = GROUP.replace("\nMETRICS", "TMP0 TEMP_CORE\nMETRICS\nHeat TMP0\nGuess PMC0*num_numadomains")
    result = convert(tmp_path, text)
    assert yaml.safe_load(result.stdout) == CONFIG
    warnings = re.findall(r":(\d+): (\w+) is left out", result.stderr)
    assert warnings == [("7", "TEMP_CORE"), ("9", "Heat"), ("10", "Guess")]
    assert re.findall(r"# Line (\d+) is left out", result.stdout) == ["7", "9", "10"]


@pytest.mark.parametrize("counter, box", [("M2M2C0", 2), ("M2MC0", 0)])
def test_a_boxs_clock_is_not_summed_over_all_boxes(tmp_path, counter, box):
    """LIKWID's CLOCK group for Sapphire Rapids leaves the number out."""
    config = convert(tmp_path, f"EVENTSET\n{counter} M2M_CLOCKTICKS\nMETRICS\nClock {counter}/time").stdout
    assert yaml.safe_load(config)["groups"][0]["events"][0]["event"] == f"uncore_m2m_{box}/event=0x01/"


def test_metrics_get_distinct_and_valid_names(tmp_path):
    text = "EVENTSET\nPMC0 L1D_REPLACEMENT\nMETRICS\n" + "".join(
        f"{title} PMC0/time\n" for title in ["Rate", "rate!", "Grand total", "Größe", "??"])
    names = [metric["name"] for metric in yaml.safe_load(convert(tmp_path, text).stdout)["metrics"]]
    assert [name.removeprefix("likwid_my_group_") for name in names] == [
        "rate", "rate_2", "grand_total_value", "gr_e", "unnamed"]


def test_an_offcore_event_takes_its_request_and_its_response(tmp_path):
    text = "EVENTSET\nPMC0:MATCH0=0x0081:MATCH1=0x1 OFFCORE_RESPONSE_0_OPTIONS\n"
    [event] = yaml.safe_load(convert(tmp_path, text, directory="CLX").stdout)["groups"][0]["events"]
    assert encodings("cascadelakex", [event["event"]]) == {event["event"]: (0x1b7, 0x10081)}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_event_file_is_a_catalog(tmp_path, newline):
    (tmp_path / "events.txt").write_bytes(EVENT_FILE.replace("\n", newline).encode())
    names = ["OWN_PLAIN", "OWN_EDGES", "OWN_LATER", "UMC.CAS_OUT", "OWN_OBSCURE", "HEAT"]
    assert encodings("amdzen4", names, "--catalog", tmp_path / "events.txt") == {
        "OWN_PLAIN": (0x1000001a0, 0), "OWN_EDGES": (0x1038402a0, 0), "OWN_LATER": (0x1000004a0, 0),
        "UMC.CAS_OUT": (0x20a, 0)}


def test_the_event_file_comes_before_our_own_names_and_goes_into_the_config(tmp_path):
    (tmp_path / "events.txt").write_text(EVENT_FILE)
    text = "EVENTSET\nPMC0 RETIRED_INSTRUCTIONS\nPMC1 OWN_EDGES\nUMC1C0 CAS_OUT\n"
    output = convert(tmp_path, text, "--catalog", "events.txt", directory="zen4").stdout
    config = yaml.safe_load(output)
    specs = [event["event"] for event in config["groups"][0]["events"]]
    assert [*encodings("amdzen4", specs, "--catalog", *config["catalogs"]).values()] == [
        (0xc1, 0), (0x1038402a0, 0), (0x20a, 0)]
    assert "not measured" not in check(tmp_path, output, "amdzen4")


@pytest.mark.parametrize("old, new, message", [("0x04", "4x", r"events.txt:10: .*4x"),
                                               ("UMASK_OWN_LATER", "MASK_OWN_LATER", r"events.txt:10: 'MASK_OWN")])
def test_a_broken_event_file_names_the_line(tmp_path, old, new, message):
    (tmp_path / "events.txt").write_text(EVENT_FILE.replace(old, new))
    result = pmustatd("encode", "--cpu", "amdzen4", "--catalog", tmp_path / "events.txt", "cycles", status=1)
    assert re.search(message, result.stderr)


def test_each_of_our_names_imports_on_each_of_its_cpus(tmp_path):
    words = yaml.safe_load((ROOT / "conf/likwid.yaml").read_text())
    assert set(words["directories"].values()) <= set(pmustatd("list", "--cpus").stdout.split())
    for entry in words["cpus"]:
        lines = [f"{unit or 'PMC'}{n}{':MATCH0=1:MATCH1=1' * ('OFFCORE' in name)} {name}"
                 for n, (unit, _, name) in enumerate(key.rpartition(".") for key in entry.get("events", {}))]
        for cpu in entry.get("match", ["sapphirerapids"]) if lines else []:
            assert convert(tmp_path, "\n".join(["EVENTSET", *lines]), "--cpu", cpu).stderr == "", cpu


@pytest.mark.parametrize("directory, cpu, events", [("SPR", "sapphirerapids", "sapphirerapids"),
                                                    ("zen4", "amdzen4", "zen4")])
def test_likwids_own_groups_import_and_count_what_its_event_file_says(tmp_path, directory, cpu, events):
    """Needs LIKWID's source, which is not ours to ship."""
    source = Path(os.environ.get("LIKWID_SOURCE") or shared("likwid"))
    catalog = ["--catalog", source / f"src/includes/perfmon_{events}_events.txt"]
    groups = sorted(source.glob(f"groups/{directory}/*.txt"))
    assert len(groups) >= 17
    for group in groups:
        codes = []
        for options in ([], catalog):
            config = pmustatd("import", *options, group).stdout
            assert re.search(r"^    likwid_\w+: pmu_likwid_", check(tmp_path, config, cpu), re.MULTILINE), group
            specs = [event["event"] for event in yaml.safe_load(config)["groups"][0]["events"]]
            codes.append([*encodings(cpu, specs, *options).values()])
        assert codes[0] == codes[1], group
