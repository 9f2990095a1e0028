"""Each commit has a version of its own, which package managers put in order."""
import os
import re
import shutil

import pytest

from harness import ROOT, run

PROJECT = """cmake_minimum_required(VERSION 3.22)
project(p VERSION 0.1.0 LANGUAGES NONE)
include(cmake/version.cmake)
file(WRITE ${PROJECT_BINARY_DIR}/version ${PMUSTATD_VERSION})
"""


class Repository:
    """A project with nothing but our way of finding the version."""

    def __init__(self, path):
        self.path = path
        (path / "cmake").mkdir(parents=True)
        # In a tarball, the file has been filled in already.
        text = (ROOT / "cmake/version.cmake").read_text()
        if "$Format:" not in text:
            pytest.skip("this is not a clone")
        (path / "cmake/version.cmake").write_text(text)
        shutil.copy(ROOT / ".gitattributes", path)
        (path / "CMakeLists.txt").write_text(PROJECT)
        self.git("init")
        self.git("add", "--all")

    def git(self, *arguments, **options):
        author = ["-c", "user.name=test", "-c", "user.email=test"]
        return run("git", "-C", self.path, *author, *arguments, **options).stdout

    def commit(self, time):
        self.git("commit", "--allow-empty", "--message", "test", env={**os.environ, "GIT_COMMITTER_DATE": time})
        return self.git("rev-parse", "HEAD")[:7]


def version(source):
    """Configures only the first time: after that, the build must notice a change by itself."""
    build = source.with_name(source.name + "-build")
    if not build.exists():
        run("cmake", "-S", source, "-B", build, "-G", "Ninja")
    run("ninja", "-C", build)
    return (build / "version").read_text()


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "my clone")


def test_versions_rise_through_commits_and_releases(repository):
    first = repository.commit("2021-01-09T01:00:00+0200")
    versions = ["0.1.0", version(repository.path)]
    second = repository.commit("2021-01-08T23:30:00+0000")
    versions.append(version(repository.path))
    repository.git("tag", "v0.10.0")
    versions.append(version(repository.path))
    third = repository.commit("2021-02-01T00:00:00+0000")
    repository.git("tag", "nightly")
    versions.append(version(repository.path))

    assert versions[1:] == [f"0.1.0+git20210108230000.{first}", f"0.1.0+git20210108233000.{second}", "0.10.0",
                            f"0.10.0+git20210201000000.{third}"]
    for old, new in zip(versions, versions[1:]):
        run("dpkg", "--compare-versions", old, "lt", new)
        assert run("rpm", "--eval", f"%{{lua: print(rpm.vercmp('{old}', '{new}'))}}").stdout == "-1\n"


@pytest.mark.parametrize("tags", [[], ["v1.2.3", "HEAD"], ["v1.2.3", "HEAD~"]], ids=str)
def test_a_tarball_has_its_commits_version_even_inside_another_repository(repository, tmp_path, tags):
    repository.commit("2021-01-01T00:00:00+0000")
    repository.commit("2021-01-02T00:00:00+0000")
    if tags:
        repository.git("tag", *tags)
    other = Repository(tmp_path / "other")
    other.commit("2022-01-01T00:00:00+0000")
    repository.git("archive", "--prefix=unpacked/", "--output", tmp_path / "source.tar", "HEAD")
    run("tar", "-xf", tmp_path / "source.tar", "-C", other.path)
    assert version(other.path / "unpacked") == version(repository.path)


def test_a_bare_copy_says_that_its_version_is_unknown(repository):
    repository.commit("2021-01-01T00:00:00+0000")
    copy = shutil.copytree(repository.path, repository.path / "copy", ignore=shutil.ignore_patterns(".git"))
    assert re.search(r"Warning.*git\s+archive", run("cmake", "-S", copy, "-B", copy / "build").stderr, re.DOTALL)
    assert version(copy) == "0.1.0+unknown"
