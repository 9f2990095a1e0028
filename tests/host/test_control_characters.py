"""Control characters in users' text reach neither a terminal nor a response header."""
import json
import re

import pytest

from harness import pmustatd

CONTROLS = ["\x1b[2J", "\u009b2J", "\x07"]


def assert_escaped(text, control):
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)
    assert "".join(f"\\x{byte:02x}" for byte in control[0].encode()) in text


@pytest.mark.parametrize("control", CONTROLS, ids=ascii)
def test_commands_escape_them(tmp_path, control):
    assert_escaped(pmustatd("encode", "--cpu", "haswell", f"cycles/name='a{control}'/").stdout, control)
    assert_escaped(pmustatd("encode", f"a{control}", status=1).stderr, control)
    (tmp_path / f"a{control}").write_text("{}")
    assert_escaped(pmustatd("doctor", "--config.file", tmp_path / f"a{control}", status=None).stdout, control)


def test_list_escapes_a_description(tmp_path):
    (tmp_path / "x").write_text(json.dumps([{"EventName": "OURS", "EventCode": "0x1", "BriefDescription": "\u009b2J"}]))
    assert_escaped(pmustatd("list", "--cpu", "haswell", "--catalog", tmp_path / "x", "OURS").stdout, "\u009b")


@pytest.mark.parametrize("control", CONTROLS, ids=ascii)
def test_a_response_header_cannot_hold_one(tmp_path, control):
    headers = {"Content-Security-Policy": "a" + control}
    (tmp_path / "web").write_text(json.dumps({"http_server_config": {"headers": headers}}))
    assert "control characters" in pmustatd("check", "--web.config.file", tmp_path / "web", status=1).stderr
