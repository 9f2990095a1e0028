"""`pmustatd import`."""
import csv
import io
import re

import pytest
import yaml

from harness import pmustatd

PLAN = """\
0;cpu/event=0x3c,name='CLOCK'/Du;CLOCK;0,1
1;cpu/event=0xc7,umask=0x1/u;say "no": #1;0
2;branches:u;null;0,1
mode=0
"""
BRANCHES = {"name": "null", "event": "branches:u"}
CONFIG = {"presets": [], "groups": [
    {"name": "always", "always": True, "events": [{"name": "CLOCK", "event": "cpu/event=0x3c,name='CLOCK'/Du"}]},
    {"name": "group0", "events": [{"name": 'say "no": #1', "event": "cpu/event=0xc7,umask=0x1/u"}, BRANCHES]},
    {"name": "group1", "events": [BRANCHES]},
]}


def saved(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def convert(tmp_path, text, status=0):
    (tmp_path / "plan").write_bytes(text.encode() if isinstance(text, str) else text)
    return pmustatd("import", "plan", status=status, cwd=tmp_path)


@pytest.mark.parametrize("text", [
    PLAN, "\ufeff" + PLAN.replace("\n", "  \r\n\r\n"), PLAN.replace(";", " ; ").replace("mode=", "MODE = "),
    PLAN.replace(";", "\t"), "# a note\n" + PLAN.replace("mode=0", "mode=0;;;"),
    "".join(";".join(line.split(";")[::-1]) + "\n" for line in ["Index;Event;Name;Groups", *PLAN.splitlines()]),
    saved(line.split(";") for line in PLAN.splitlines()), saved([line] for line in PLAN.splitlines()),
    "sep=;\r\n" + PLAN, "sep=,\n" + saved(line.split(";") for line in PLAN.splitlines()), PLAN.replace("\n", ",,\n"),
], ids=["clean", "crlf", "spaces", "tabs", "padded", "reordered", "commas", "one-cell", "sep", "sep-comma", "split"])
def test_a_plan_keeps_its_events_names_and_groups(tmp_path, text):
    output = convert(tmp_path, text).stdout
    assert yaml.safe_load(output) == CONFIG
    assert re.search(r"^# .*mode=0 has no known meaning", output, re.MULTILINE)


@pytest.mark.parametrize("text, message", [
    (PLAN + "3;cycles;X\n", r"plan:5: .*index;event;name;groups"),
    (PLAN + "3;cycles;X;a\n", r"plan:5: 'a' is not a group"),
    (PLAN + "3;cpu/event=1;X;0\n", r"plan:5: 'cpu/event=1'"),
    (PLAN + "3;cycles;CLOCK;0\n", r"plan:5: line 1 gives the name"),
    ("0;CLOCK;cpu/event=0x3c/;0\n", r"plan:1: .*comes before"),
    (b"0;cycles;caf\xe9;0\n", r"plan:1: .*UTF-8"),
    (PLAN + "#REF!;cycles;X;0\n", r"plan:5: .*#REF!"), (PLAN + "3;cycles;#NAME?;0\n", r"plan:5: .*#NAME"),
    ("mode=0\n", r"plan: it holds no line"),
], ids=lambda value: str(value)[-20:])
def test_a_broken_plan_names_the_line_and_prints_nothing(tmp_path, text, message):
    result = convert(tmp_path, text, status=1)
    assert re.search(message, result.stderr) and result.stdout == ""


def test_a_header_settles_the_delimiter_and_may_have_more_columns(tmp_path):
    output = convert(tmp_path, "index,note,event,name,groups,owner\n0,a; b,cycles,R&amp;D,0,\n").stdout
    assert yaml.safe_load(output)["groups"] == [{"name": "group0", "events": [{"name": "R&amp;D", "event": "cycles"}]}]


def test_a_misspelt_event_is_warned_of_with_its_line(tmp_path):
    assert re.search(r"plan:5: .*cycels.*cycles", convert(tmp_path, PLAN + "3;cycels;X;0\n").stderr)
