"""Every config, query and command that the manual shows is run, here or by the test that is named for it."""
import re
import shutil

import pytest
import yaml

from harness import BINARY, ROOT, pmustatd, run
from harness.docs import BLOCKS, PAGES, broken_links, example_test
from harness.web import HASH

from .test_likwid import GROUP

COMMANDS = [line for _, language, text in BLOCKS if language == "sh"
            for line in text.replace("\\\n", " ").splitlines() if not line.startswith("#")]

# These install, build or need a guest, a scheduler or a cluster.
RUN_ELSEWHERE = {
    r"contrib/quickstart": "tests/host/test_quickstart.py",
    r"tests/run|contrib/packages/install|ninja -C build|cmake -S|build/tests/|/usr/bin/python3 -m pytest": ".ci/run",
    r"tests/lab/pmulab run": "tests/harness/lab.py",
    r"cmake --build build --target package|sudo apt install ./build/": "tests/guest/test_systemd.py",
    r"sudo apt-get install .* linux-source|sudo tar -xf": "tests/harness/linux_source.py",
    r"image=\$\(contrib/kubernetes/build-image|skopeo copy": "tests/host/test_image.py",
    r"sbatch|journalctl": "tests/long/test_slurm.py",
    r"helm install": "tests/long/test_chart.py",
    r"kubectl .* pmustatd doctor": "tests/long/test_kubelet.py",
}


def blocks(language):
    return [pytest.param(page, text, id=f"{page}:{text[:24]}") for page, kind, text in BLOCKS if kind == language]


def is_ours(command):
    return command.startswith("pmustatd ")


def test_every_block_is_of_a_kind_that_is_run():
    assert {language for _, language, _ in BLOCKS} == {"yaml", "promql", "python", "sh", ""}
    # What has no language is output, or a plan file.
    assert [text for _, language, text in BLOCKS if not language and not re.match(r"\$ |\d;", text)] == []


@pytest.mark.parametrize("page, text", blocks("yaml"))
def test_config(tmp_path, certificates, page, text):
    path, keys = tmp_path / "config.yaml", yaml.safe_load(text)
    if "ids" in keys:
        real = yaml.safe_load((ROOT / "conf/cpus/alderlake.yaml").read_text())
        assert set(keys) <= set(real) and set(keys["ids"]) <= set(real["ids"])
    elif "tls_server_config" in keys:
        shutil.copytree(certificates, tmp_path, dirs_exist_ok=True)
        shutil.copy(tmp_path / "ca.crt", tmp_path / "scrapers.crt")
        path.write_text(text.replace("$2y$10$...", HASH))
        pmustatd("check", "--web.config.file", path)
    else:
        catalog = tmp_path / "metrics.json"
        catalog.write_text('[{"MetricName": "tma_info_thread_ipc", "MetricExpr": "instructions / cycles"}]')
        path.write_text(text.replace("/usr/local/share/pmu-events", str(catalog)))
        cpu = (re.search(r"match: \[(\w+)", text) or ["", "sapphirerapids"])[1]
        plan = pmustatd("check", "--cpu", cpu, "--config.file", path).stdout
        for metric in keys.get("metrics", []):
            assert f"pmu_{metric['name']}" in plan


@pytest.mark.parametrize("page, text", blocks("promql"))
def test_query(tmp_path, page, text):
    group = {"name": "g", "rules": [{"record": "r", "expr": text}]}
    (tmp_path / "rules.yml").write_text(yaml.safe_dump({"groups": [group]}))
    run("promtool", "check", "rules", tmp_path / "rules.yml")
    sources = run("grep", "-rhoE", r"\bpmu_\w+", "daemon", "contrib/prometheus", cwd=ROOT).stdout.split()
    assert set(re.findall(r"\bpmu_\w+", text)) <= set(sources)


def test_the_example_of_a_test_on_this_host(start_daemon):
    (text,) = (text for _, language, text in BLOCKS if language == "python" and "Lab(" not in text)
    example_test(text)(start_daemon)


def test_plan_file(tmp_path):
    (text,) = (text for _, _, text in BLOCKS if re.match(r"\d;", text))
    (tmp_path / "plan").write_text(text)
    assert "SCALAR_DOUBLE" in pmustatd("import", "--cpu", "sapphirerapids", tmp_path / "plan").stdout


def test_our_commands(tmp_path, start_daemon):
    daemon = start_daemon("")
    (tmp_path / "SPR").mkdir()
    (tmp_path / "SPR/MEM_DP.txt").write_text(GROUP)
    (tmp_path / "MY_GROUP.txt").write_text("EVENTSET\nPMC0 MINE\n\nMETRICS\nRate PMC0/time\n")
    (tmp_path / "perfmon_zen4_events.txt").write_text("EVENT_MINE 0xC0 PMC\nUMASK_MINE 0x00\n")
    commands = [command.replace("/usr/share/likwid/perfgroups/", "").replace("sleep 10", "true")
                .replace("pmustatd pause", f"pmustatd pause --control.socket {daemon.control_socket}")
                for command in COMMANDS if is_ours(command)]
    assert len(commands) >= 4
    run("bash", "-exc", "\n".join([f'PATH="{BINARY.parent}:$PATH"', *commands]), cwd=tmp_path, text=False)


@pytest.mark.parametrize("command", [command for command in COMMANDS if not is_ours(command)],
                         ids=lambda text: text[:40])
def test_any_other_command_has_a_test_and_names_files_that_exist(command):
    (test,) = (test for pattern, test in RUN_ELSEWHERE.items() if re.match(pattern, command))
    paths = re.findall(r"(?<![\w/])(?:contrib|tests|conf)/[\w/.-]+", command)
    assert [path for path in [test, *paths] if not (ROOT / path).exists()] == []


def test_links_and_their_anchors_lead_somewhere():
    assert broken_links(PAGES) == []
