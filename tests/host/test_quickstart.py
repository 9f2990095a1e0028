"""The README's first command, in a copy of the sources with nothing beside it."""
import os
import re
import shutil
import subprocess

import pytest

from harness import ROOT, fetch, wait_for
from harness.process import GUEST_PATIENCE_SECONDS, stop


@pytest.mark.skipif(os.geteuid() != 0, reason="it would ask sudo for a password")
def test_it_builds_starts_and_prints_a_url_that_serves_metrics(tmp_path):
    copy, log = tmp_path / "a path with spaces", tmp_path / "log"
    unwanted = {".git", *(path.name for path in ROOT.glob("build*"))}
    shutil.copytree(ROOT, copy, ignore=lambda directory, _: unwanted if directory == str(ROOT) else ())
    with open(log, "wb") as output:
        process = subprocess.Popen(
            [copy / "contrib/quickstart", "--web.listen-address", "127.0.0.1:0",
             "--control.socket", tmp_path / "control"],
            env=dict(os.environ, CMAKE_BUILD_TYPE="Debug"),  # compiles sooner
            cwd="/", stdin=subprocess.DEVNULL, stdout=output, stderr=output)

    def url():
        assert process.poll() is None, log.read_text()
        return re.search(r"http://127\.0\.0\.1:(\d+)(/metrics)", log.read_text())

    try:
        port, path = wait_for(url, "the URL", GUEST_PATIENCE_SECONDS).groups()
        assert b"\npmustatd_build_info{" in fetch(int(port), path).body
    finally:
        status = stop(process)
    assert status == 0
    assert (copy / "build/pmustatd").exists()
