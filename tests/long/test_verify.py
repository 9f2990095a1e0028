"""`verify` on top-down, and its report. The lab ignores the code, so each run is told which program it is."""
import json
import re

import pytest

from harness import Lab
from harness.lab import as_program_library

LAB = Lab("spr", cpus=2)
LOOPS = {"topdown-tight": "retiring", "topdown-chase": "backend_bound", "topdown-branches": "bad_speculation"}
PROGRAMS = {1: "topdown-tight", 2: "topdown-chase", 4: "topdown-branches"}  # and the loop that each is like


@pytest.fixture(scope="module")
def seen():
    return LAB.run(f"""
        hostname secret-name
        verify() {{ PROGRAM=$program LD_PRELOAD=./as_program.so $PMUSTATD verify --on-cpus 1 --seconds 0.06 "$@"; }}
        for program in {" ".join(map(str, PROGRAMS))}; do
            record json-$program verify --json 'topdown-*'
        done
        record table verify topdown-branches
    """, {"as_program.so": as_program_library()})


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_loop_passes_only_where_its_category_shows(seen, program):
    report, truth = json.loads(seen[f"json-{program}"].output), LAB.truth_of_program(program)["cpus"][1]
    assert {row["loop"]: row["category"] for row in report["loops"]} == LOOPS
    for row in report["loops"]:
        assert row["measured"] == pytest.approx(truth[row["category"]], abs=0.02)
        assert row["result"] == ("ok" if row["loop"] == PROGRAMS[program] else "miss")
    assert (report["passed"], seen[f"json-{program}"].status) == (False, 1)


def test_the_report_has_the_raw_counts(seen):
    counts = {count["config"]: count for count in json.loads(seen["json-2"].output)["loops"][0]["counts"]}
    rates = LAB.truth_of_program(2)["cpus"][1]["events_per_second"]
    for config, name in {"0xc0": "INST_RETIRED.ANY", "0x400": "TOPDOWN.SLOTS"}.items():
        assert counts[config]["value"] / counts[config]["running_ns"] * 1e9 == pytest.approx(rates[name], rel=0.02)


def test_the_table_names_the_category(seen):
    assert re.search(r"^topdown-branches +25%\+ +\d+% +- +ok, bad_speculation$", seen.output("table"), re.MULTILINE)


def test_the_report_names_the_cpu_and_the_kernel_but_not_the_host(seen):
    report = json.loads(seen["json-1"].output)
    assert (report["cpu"]["vendor"], report["cpu"]["family"], report["cpu"]["model"]) == ("GenuineIntel", 6, 0x8f)
    assert report["kernel"]["release"].startswith("6.1.")
    assert "secret" not in seen["json-1"].output
