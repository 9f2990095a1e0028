"""What catalogs may cost."""
import json
from random import Random

import pytest

from harness import BINARY
from harness.process import run

MIB = 1 << 20


def listed(*arguments, memory=256 * MIB, status=0):
    return run("prlimit", f"--as={memory}", "--cpu=20", BINARY, "list", "--cpu", "haswell", *arguments, status=status)


@pytest.mark.parametrize("item", ["{}", "[]", '""', '{"a":{}}'])
def test_a_heap_of_empty_entries_is_refused(tmp_path, item):
    (tmp_path / "x").write_text("[" + f"{item}," * (6 * MIB // (len(item) + 1)) + "{}]")
    assert "limit of 128 MiB" in listed("--catalog", tmp_path / "x", status=1).stderr


@pytest.mark.parametrize("pattern", [
    "((((a{200}){200}){200}){200})", "(" * 40 + "a" + "+)" * 40, "a{9}{9}{9}{9}{9}{9}{9}{9}{9}", "a" + "+" * 60,
    "a{32767}b{32767}", "(^|$)" * 39, r"(a*)\1",
])
def test_a_pattern_of_nested_repeats_is_refused(tmp_path, pattern):
    (tmp_path / "mapfile.csv").write_text(f"Family-model,Version,Filename,EventType\n{pattern},v1,x,core\n")
    assert "mapfile.csv:2: " in listed("--catalog", tmp_path, status=1).stderr


def test_many_catalogs_cost_no_more_than_their_sum(tmp_path):
    """300,000 events take about 20 MiB. Copying the earlier ones for each catalog would take 180."""
    arguments = []
    for i in range(30):
        rows = [f"E{j}.OF{i}\t0x{j % 255 + 1:x}\t0x{i:x}\n" for j in range(10000)]
        (tmp_path / f"{i}").write_text("EventName\tEventCode\tUMask\n" + "".join(rows))
        arguments += ["--catalog", tmp_path / f"{i}"]
    assert len(listed(*arguments, "E4999.*", memory=96 * MIB).stdout.split()) == 30


def test_the_earlier_catalog_wins_wherever_the_names_fall(tmp_path):
    names = [list("ACEG"), list("BCFGH"), list("0AZ")]
    for i, own in enumerate(names):
        (tmp_path / f"{i}").write_text(json.dumps([
            {"EventName": f"OURS.{name}", "EventCode": "0x1", "BriefDescription": f"{i}"} for name in own]))
    output = listed(*(word for i in range(3) for word in ("--catalog", tmp_path / f"{i}")), "OURS.*").stdout
    assert output.replace("OURS.", "").split() == list("02A0B1C0E0F1G0H1Z2")


def test_random_catalogs_are_merged_whole(tmp_path):
    random, expected, arguments = Random(1), {}, []
    for i, size in enumerate([1, 300, 2, 40, 700, 5]):
        names = [f"OURS.N{number}" for number in random.sample(range(1000), size)]
        (tmp_path / f"{i}").write_text(json.dumps([{"EventName": name, "EventCode": hex(i + 1)} for name in names]))
        expected = {name: (i + 1, 0) for name in names} | expected
        arguments += ["--catalog", tmp_path / f"{i}"]
    lines = run(BINARY, "encode", "--cpu", "haswell", *arguments, *expected).stdout.splitlines()
    assert {name: (int(a, 16), int(b, 16)) for name, a, b in map(str.split, lines)} == expected
