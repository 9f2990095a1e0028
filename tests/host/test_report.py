"""What `report`, `pause --cpu-list` and the key `cgroups` make of wrong input. The lab tests their results."""
import pytest

from harness import pmustatd


@pytest.mark.parametrize("words, status, message", [
    (["report"], 2, "either a cgroup or --job"),
    (["report", "--job", "1", "a.service"], 2, "either a cgroup or --job"),
    (["report", "--job", "1"], 1, "no daemon listens"),
    (["pause", "--cpu-list", "0..3", "--", "true"], 2, "like 0-3,8"),
    (["pause", "--cpu-list", "", "--", "true"], 2, "like 0-3,8"),
], ids=str)
def test_a_wrong_command_is_refused(tmp_path, words, status, message):
    assert message in pmustatd(words[0], "--control.socket", tmp_path / "none", *words[1:], status=status).stderr


@pytest.mark.parametrize("config, message", [
    ("cgroups: {kinds: [slurn]}", "slurm"),
    ("cgroups: {presets: [power]}", "topdown2"),
    ("cgroups: {metrics: [cache]}", "none of your 'metrics'"),
    ("{metrics: [{name: my_ipc, expr: instructions / cycles}], cgroups: {metrics: [my_ipx]}}", "did you mean 'my_ipc'"),
    ("{metrics: [{name: info, expr: instructions / cycles}], cgroups: {metrics: [info]}}", "pmu_cgroup_info"),
])
def test_a_wrong_config_is_refused(tmp_path, config, message):
    (tmp_path / "config.yaml").write_text(config)
    assert message in pmustatd("check", "--config.file", tmp_path / "config.yaml", status=1).stderr
