"""`cmake --install`, the .deb and the units."""
import io
import os
import re
import shutil
import tarfile

import pytest

from harness import BINARY, ROOT, run
from harness.package import build_deb


def test_installed_clone_serves_without_its_checkout(tmp_path, start_daemon):
    origin, clone, prefix = tmp_path / "origin.git", tmp_path / "clone", tmp_path / "my prefix"
    # A repository of the files as they are now, committed or not.
    git = ["git", "--git-dir", origin, "--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email=test"]
    run("git", "init", "--bare", origin)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--message", "test", cwd=ROOT)
    run("git", "clone", origin.as_uri(), clone)

    run("cmake", "-S", clone, "-B", clone / "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug")
    run("cmake", "--build", clone / "build", "--parallel", os.cpu_count(), timeout=None)
    run("cmake", "--install", clone / "build", "--prefix", prefix)
    installed = (clone / "build/install_manifest.txt").read_text().splitlines()
    shutil.rmtree(clone)

    assert all(path.startswith(f"{prefix}/") for path in installed)
    config = (prefix / "share/pmustatd/pmustatd.yaml").read_text()
    daemon = start_daemon(config, binary=prefix / "bin/pmustatd")
    assert daemon.scrape().select("pmu_events_total", event="page-faults")
    unit = prefix / "lib/systemd/system/pmustatd.service"
    assert f'ExecStart="{prefix}/bin/pmustatd" ' in unit.read_text()
    complaints = run("systemd-analyze", "verify", "--man=no", unit, unit.with_suffix(".socket")).stderr
    assert "pmustatd" not in complaints


def test_unit_scores_2_or_better():
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", ROOT / "systemd/pmustatd.service")


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    return build_deb(tmp_path_factory.mktemp("deb"))


def archive(deb, part):
    return tarfile.open(fileobj=io.BytesIO(run("dpkg-deb", f"--{part}-tarfile", deb, text=False).stdout))


def test_deb_has_each_file_where_debian_looks(deb):
    members = {member.name[1:]: member for member in archive(deb, "fsys")}
    assert {"/usr/bin/pmustatd", "/usr/lib/systemd/system/pmustatd.service",
            "/usr/lib/systemd/system/pmustatd.socket", "/usr/share/man/man8/pmustatd.8.gz",
            "/usr/share/man/man5/pmustatd.yaml.5.gz", "/usr/share/bash-completion/completions/pmustatd",
            "/usr/share/pmustatd/prometheus/pmustatd.rules.yml",
            "/usr/share/doc/pmustatd/docs/operations.md"} <= set(members)
    for path, member in members.items():
        mode = 0o755 if member.isdir() or path == "/usr/bin/pmustatd" else 0o644
        assert (member.uid, member.gid, member.mode) == (0, 0, mode), path
    unit = archive(deb, "fsys").extractfile("./usr/lib/systemd/system/pmustatd.service").read()
    assert unit == (ROOT / "systemd/pmustatd.service").read_bytes()


def test_everything_in_etc_is_a_conffile(deb):
    in_etc = {member.name[1:] for member in archive(deb, "fsys")
              if member.isfile() and member.name.startswith("./etc/")}
    assert "/etc/pmustatd/pmustatd.yaml" in in_etc
    assert set(archive(deb, "ctrl").extractfile("./conffiles").read().decode().split()) == in_etc


def test_deb_depends_on_the_packages_of_its_libraries(deb):
    libraries = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", BINARY).stdout)
    owners = {run("dpkg-query", "--search", f"*/lib/*-linux-gnu/{name}").stdout.split(":")[0]
              for name in libraries}
    depends = run("dpkg-deb", "--field", deb, "Depends").stdout
    assert {dependency.split()[0] for dependency in depends.split(",")} == owners
    assert "libmicrohttpd12 (>= " in depends
