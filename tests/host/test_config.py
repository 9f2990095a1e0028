"""What `pmustatd check` makes of good configs, bad ones, and ones past a limit."""
import re

import pytest
import yaml

from harness import BINARY, ROOT, pmustatd, run


@pytest.fixture
def check(tmp_path):
    def check(text, status=0, cpu="sapphirerapids"):
        (tmp_path / "c.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return run("prlimit", "--as=268435456", "--cpu=5", BINARY, "check", "--cpu", cpu,
                   "--config.file", "c.yaml", status=status, cwd=tmp_path)
    return check


def metric(expr, name="m"):
    return f"metrics:\n  - name: {name}\n    expr: {expr}\n"


def group(events):
    return f"groups:\n  - name: g\n    events: [{events}]\n"


@pytest.mark.parametrize("text, place, words", [
    ("window: 5s\nslise: 1s\n", "2:1", ["slise", "slice"]),
    ("slice: 1s\nslice: 2s\n", "2:1", ["slice", "line 1"]),
    ("groups: cycles\n", "1:9", ["cycles", "list"]),
    ("slice: 100\n", "1:8", ["100", "ms"]),
    ("slice: fast\n", "1:8", ["fast", "ms"]),
    ("multiplex: kernel\nreserve: 2\n", "2:10", ["reserved", "multiplex: kernel"]),
    ("reserve: 99\n", "1:10", ["99", "32"]),
    ("slice: 1h\n", "1:8", ["1ms to 10s"]),
    ("aggregate: sockets\n", "1:12", ["sockets", "socket"]),
    ("presets: [ipc, flop]\n", "1:16", ["'flop'", "flops"]),
    ("cpus: 3-1\n", "1:7", ["3-1", "0-15,32"]),
    ("listen: [10380]\n", "1:10", ["HOST:PORT"]),
    (group("cycels"), "3:14", ["cycels", "cycles"]),
    (group("cpu/event=0x3c,umask=0/"), "3:14", ["quote"]),
    (group('"cpu/event=0x3c,umask=0x100/"'), "3:14", ["umask", "wide"]),
    (group("cycles") + "    match: [saphirerapids]\n", "4:13", ["sapphirerapids"]),
    (group("cycles") + "    weight: 0\n", "4:13", ["1", "100"]),
    (metric("cycles / instrucions"), "3:20", ["instrucions", "instructions"]),
    (metric("cycles +"), "3:19", ["ends"]),
    (metric("cycles", "my-metric"), "2:11", ["my-metric"]),
    (metric("cycles", "instructions_per_cycle"), "2:11", ["pmu_instructions_per_cycle"]),
    (metric("cycles") + "  - name: m\n    expr: instructions\n", "4:11", ["'m'"]),
    (metric("cycles / instructions") + "    type: counter\n", "3:11", ["counter"]),
    ("cgroups:\n", "1:9", ["{}"]),
    ("cgroups: {include: [jobs/**]}\n", "1:21", ["**", "one level"]),
    ("cgroups: {include: [./jobs/*]}\n", "1:21", ["./jobs/*"]),
    ("groups:\n\t- name: g\n", "2:1", ["tab"]),
    ("groups:\n  - name:\u00a0g\n    events: [cycles]\n", "3:11", ["no-break"]),
], ids=lambda value: repr(value)[:40])
def test_a_bad_config_gives_the_place_the_value_and_the_fix(check, text, place, words):
    message = check(text, status=1).stderr
    assert f"c.yaml:{place}: " in message
    assert [word for word in words if word not in message] == []


def test_a_bare_offcore_event_asks_for_a_value(check):
    assert "offcore_rsp=" in check(group("OFFCORE_RESPONSE"), status=1, cpu="goldmont").stderr


@pytest.mark.parametrize("cpu, code, is_offcore", [("sapphirerapids", "r12a", True), ("haswell", "r1bb", True),
                                                   ("haswell", "r12a", False)])
def test_so_does_one_that_is_given_by_its_code(check, cpu, code, is_offcore):
    assert ("offcore_rsp=" in check(group(code), cpu=cpu).stdout) == is_offcore


def test_it_says_which_modes_a_metric_that_was_not_asked_for_leaves_out(check):
    result = check("presets: []\n" + group('"FP_FLOPS_RETIRED.FP64:k"'), cpu="sierraforest")
    assert re.search("flops .* user mode", result.stderr)


def test_it_shows_the_cgroups(check):
    assert "  jobs/*\n" in check("cgroups: {include: [/sys/fs/cgroup/jobs/*]}").stdout


BOMB = "x-0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"x-{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(20))


@pytest.mark.parametrize("text, limit", [
    ("#" * 2**20 + "\n", "1 MiB"),
    ("x-a: " + "[" * 33 + "]" * 33, "32"),
    ("x-a: " + "[" * 500000, "32"),
    (BOMB, "100000"),
    ("x-a: &a [*a]\n", "cycle"),
    (metric("(" * 10000 + "cycles" + ")" * 10000), "limit"),
    ("catalogs: [/dev/zero]\n", "64 MiB"),
], ids=["size", "depth", "unclosed", "bomb", "cycle", "formula", "catalog"])
def test_input_past_a_limit_is_refused_cheaply(check, text, limit):
    assert limit in check(text, status=1).stderr


def test_an_endless_config_is_refused():
    assert "1 MiB" in pmustatd("check", "--config.file", "/dev/zero", status=1).stderr


CLEAN = """\
presets: [ipc]
groups:
  - name: a
    weight: 2
    events: [UOPS_ISSUED.ANY, branches]
  - name: b
    weight: 2
    events: [branch-misses]
"""


@pytest.mark.parametrize("text", [
    CLEAN.replace("\n", "\r\n"),
    "\ufeff" + CLEAN,
    CLEAN.encode("utf-16"),
    "---\n" + CLEAN.replace("\n", "  \n\n") + "...\n",
    yaml.safe_dump(yaml.safe_load(CLEAN), default_flow_style=True),
    CLEAN.replace("- name: a", "- &first\n    name: a").replace("b\n    weight: 2", "b\n    <<: *first"),
], ids=["crlf", "bom", "utf-16", "spaces", "flow", "merge"])
def test_a_config_as_people_save_it_gives_the_same_plan(check, text):
    assert check(text).stdout == check(CLEAN).stdout


def test_the_plan_shows_coverage_by_weight_and_the_fds(check):
    def eight(code):
        return ", ".join(f'"cpu/event={code},umask={umask}/"' for umask in range(1, 9))
    plan = check(f"""
        presets: []
        groups:
          - {{name: light, events: [{eight("0xc7")}]}}
          - {{name: heavy, weight: 3, events: [{eight("0xc4")}]}}
    """).stdout
    assert re.findall(r"(\d+)%  (light|heavy)", plan) == [("25", "light"), ("75", "heavy")]
    assert ": 18 fds" in plan  # with the two anchors
    assert "up to 4 more fds" in plan  # and a copy of them in each turn
    assert ", 39 series" in plan  # 16 events with their errors, two coverages, and five series of ipc


def test_an_event_of_another_cpu_removes_only_what_needs_it(check):
    plan = check(metric("PM_FLOP_CMPL / cycles")).stdout
    assert re.search(r"m: not measured \(unsupported_event\).*power10", plan)
    assert "flops: pmu_flops_total" in plan


def test_the_shipped_config_is_the_defaults_and_its_comments_are_valid(check):
    text = (ROOT / "conf/pmustatd.yaml").read_text()
    assert check(text).stdout == check("").stdout
    uncommented = re.sub(r"^#(?=[a-z]+:$|  )", "", text, flags=re.MULTILINE)
    assert "llc_misses_per_kilo_instruction: pmu_llc" in check(uncommented).stdout


@pytest.mark.parametrize("example, cpu, family", [
    ("sapphirerapids-hpc", "sapphirerapids", "pmu_flops_total"),
    ("power-cpi-stack", "power9", "pmu_stall_cycles_per_instruction"),
    ("power-cpi-stack", "power10", "pmu_stall_cycles_per_instruction"),
    ("haswell-avx", "haswell", "pmu_avx_instructions_total"),
    ("atom-divides", "goldmont", "pmu_fp_divider_busy_ratio"),
    ("atom-divides", "alderlake/cpu_atom", "pmu_x87_uops_total"),
    ("neoverse-n1-stalls", "neoverse-n1", "pmu_stalled_cycles_ratio"),
    ("zen-stalls", "amdzen2", "pmu_empty_op_queue_ratio"),
    ("zen-stalls", "amdzen3", "pmu_dispatch_stall_ratio"),
])
def test_each_example_plans_on_its_cpu(check, example, cpu, family):
    plan = check((ROOT / f"conf/examples/{example}.yaml").read_text(), cpu=cpu).stdout
    assert family in plan and "unsupported_event" not in plan


def test_the_support_table_agrees_with_the_presets(check):
    header, *rows = [line.strip("|").split("|") for line in (ROOT / "docs/support.md").read_text().splitlines()
                     if line.count("|") == 10 and not line.startswith("|-")]
    presets = [cell.strip() for cell in header[1:]]
    assert {*presets, "system", "frequency", "topdown_tree"} == {
        path.name for path in (ROOT / "conf/presets").iterdir()}
    table = {cpu: {preset for preset, cell in zip(presets, cells) if cell.strip() != "-"}
             for names, *cells in rows for cpu in re.findall(r"`(\S+)`", names)}
    others = set(pmustatd("list", "--cpus").stdout.split()) - {cpu.split("/")[0] for cpu in table}
    for cpu in [*table, *others]:
        served = set(re.findall(r"^    (\w+): pmu_", check(f"presets: {presets}", cpu=cpu).stdout, re.MULTILINE))
        if cpu in table:
            assert served == table[cpu], cpu
        else:
            assert "ipc" in served and not served & {"flops", "topdown", "topdown2"}, cpu
