"""`cmake --install`, the packages and the units."""
import io
import os
import re
import shutil
import stat
import tarfile

import pytest

from harness import BINARY, ROOT, pmustatd, run
from harness.docs import PAGES, broken_links
from harness.package import build_deb, build_rpm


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
    assert run(prefix / "bin/pmustatd", "--version").stdout.endswith(f".{run(*git, 'rev-parse', 'HEAD').stdout[:7]}\n")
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
    programs = {"/usr/bin/pmustatd", "/usr/share/pmustatd/slurm/prolog", "/usr/share/pmustatd/slurm/epilog"}
    for path, member in members.items():
        mode = 0o755 if member.isdir() or path in programs else 0o644
        assert (member.uid, member.gid, member.mode) == (0, 0, mode), path
    unit = archive(deb, "fsys").extractfile("./usr/lib/systemd/system/pmustatd.service").read()
    assert unit == (ROOT / "systemd/pmustatd.service").read_bytes()


def test_links_work_in_the_installed_manual(deb, tmp_path):
    run("dpkg-deb", "--extract", deb, tmp_path)
    pages = list((tmp_path / "usr/share/doc/pmustatd").rglob("*.md"))
    assert len(pages) == len(PAGES)
    assert broken_links(pages) == []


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


@pytest.fixture(scope="module")
def rpm(tmp_path_factory):
    return build_rpm(tmp_path_factory.mktemp("rpm"))


def query(rpm, *options):
    return run("rpm", "--query", "--package", rpm, *options).stdout


def test_the_packages_have_the_binarys_version(deb, rpm):
    version = pmustatd("--version").stdout.split()[1]
    assert run("dpkg-deb", "--field", deb, "Version").stdout.strip() == version
    assert query(rpm, "--queryformat", "%{version}") == version
    run("dpkg", "--compare-versions", version, "gt", "0.1.0")


def test_rpm_has_the_debs_files_and_owns_only_its_own_directories(deb, rpm):
    listed = query(rpm, "--queryformat", "[%{filemodes:perms} %{fileusername} %{filenames}\n]")
    ours = {(stat.filemode(member.mode | (stat.S_IFDIR if member.isdir() else stat.S_IFREG)), "root", member.name[1:])
            for member in archive(deb, "fsys") if "pmustatd" in member.name}
    assert {tuple(line.split()) for line in listed.splitlines() if ".build-id" not in line} == ours
    for library in re.findall(r"NEEDED +(\S+)", run("objdump", "-p", BINARY).stdout):
        assert library in query(rpm, "--requires")


def test_an_rpm_upgrade_keeps_an_edited_config(rpm, tmp_path):
    """An older package with another config is installed in an empty root, where no script or library is."""
    (tmp_path / "old.cmake").write_text(
        'file(APPEND "${CPACK_TEMPORARY_DIRECTORY}/etc/pmustatd/pmustatd.yaml" "# old")')
    old = build_rpm(tmp_path / "old", "-D", "CPACK_PACKAGE_VERSION=0.1.0", "-D",
                    f"CPACK_PRE_BUILD_SCRIPTS={ROOT}/contrib/debian/stage.cmake;{tmp_path}/old.cmake")
    upgrade = ["rpm", "--root", tmp_path / "root", "--upgrade", "--nodeps", "--noscripts"]
    config = tmp_path / "root/etc/pmustatd/pmustatd.yaml"
    run(*upgrade, old)
    config.write_text("aggregate: host\n")
    run(*upgrade, rpm)
    assert config.read_text() == "aggregate: host\n"
    assert config.with_suffix(".yaml.rpmnew").read_text() == (ROOT / "conf/pmustatd.yaml").read_text()
    assert "is already installed" in run(*upgrade, old, status=None).stderr
