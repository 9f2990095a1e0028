"""The man pages, docs/commands.md and the completion agree with the binary."""
import re
import shlex

import pytest

from harness import BINARY, ROOT, pmustatd, run

MAN_PAGES = ROOT / "docs/man"


def commands():
    return re.findall(r"^  (\w+) ", pmustatd("--help").stdout.split("\nCommands")[1], re.MULTILINE)


def flags(*command):
    return re.findall(r"^  (--\S+)", pmustatd(*command, "--help").stdout, re.MULTILINE)


def formatted(page):
    result = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", "-rHY=0", MAN_PAGES / page)
    assert result.stderr == ""
    return result.stdout


@pytest.mark.parametrize("read", [lambda: formatted("pmustatd.8"), (ROOT / "docs/commands.md").read_text],
                         ids=["man", "docs"])
def test_every_command_and_flag_is_described(read):
    text = read()
    assert {"check", "doctor", "pause", "reload"} <= set(commands())
    assert [command for command in commands() if f"pmustatd {command}" not in text] == []
    known = {flag for command in [[], *([name] for name in commands())] for flag in flags(*command)}
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z.-]*[a-z]", text)) - {"--help"} == known


def test_every_key_of_the_example_config_is_in_the_man_page():
    keys = set(re.findall(r"^#? ?(?:  +(?:- )?)?([a-z_]+):(?: |$)", (ROOT / "conf/pmustatd.yaml").read_text(),
                          re.MULTILINE))
    assert {"listen", "groups", "weight", "expr"} <= keys
    text = formatted("pmustatd.yaml.5")
    assert [key for key in keys if f"{key}:" not in text] == []


@pytest.mark.parametrize("words, expected", [
    (["do"], ["doctor"]),
    (["--web."], ["--web.listen-address", "--web.config.file"]),
    (["--log.level", "w"], ["warn"]),
    (["--log.level", "=", "d"], ["debug"]),
    (["--log.level", "="], ["debug", "info", "warn", "error"]),
    (["--control.group", "roo"], ["root"]),
    (["--web.listen-address", ""], []),
    (["check", "--config.file", "my"], ["my config.yaml"]),
    (["import", "my"], ["my config.yaml"]),
    (["pause", "--i"], ["--if-running"]),
    (["pause", "--", "compge"], ["compgen"]),
    (["pause", "--", "cat", "--i"], []),
], ids=str)
def test_completion(tmp_path, words, expected):
    (tmp_path / "my config.yaml").touch()
    line = [str(BINARY), *words]
    script = f"""
        . {shlex.quote(str(ROOT / "contrib/completion/pmustatd.bash"))}
        COMP_WORDS=({shlex.join(line)}) COMP_CWORD={len(words)}
        _pmustatd {shlex.join([line[0], line[-1], line[-2]])}
        for reply in "${{COMPREPLY[@]}}"; do echo "$reply"; done
    """
    assert run("bash", "-c", script, cwd=tmp_path).stdout.splitlines() == expected
