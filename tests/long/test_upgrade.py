"""From the last release's package to this one, and the RPM's scripts, under a real systemd."""
import pytest

from harness import ROOT, Qemu, pmustatd, run
from harness.images import cached
from harness.package import build_deb, build_rpm

RELEASE = "35794e8"
CONFIG = "# Ours.\naggregate: host\ngroups: [{name: mine, events: [minor-faults]}]\n"
SCRIPTS = ("postin", "preun", "postun")

SCENARIO = """
    show() { systemctl show --value -p "$1" pmustatd.service; }
    settled() { wait_until get /-/ready; }
    # As apt does, this leaves alone a version that is no higher.
    install_deb() { /usr/bin/dpkg --force-confold --refuse-downgrade --skip-same-version --install "$1"; }

    install_deb old.deb
    cp edited.yaml /etc/pmustatd/pmustatd.yaml
    echo 'ARGS="--log.level debug"' >/etc/default/pmustatd
    systemctl restart pmustatd
    settled
    scrape old
    record upgrade install_deb new.deb
    settled
    scrape new
    record config cat /etc/pmustatd/pmustatd.yaml
    record command cat "/proc/$(show MainPID)/cmdline"
    record enabled systemctl is-enabled pmustatd.service
    record reload systemctl reload pmustatd
    record restarts show NRestarts

    # rpm's calls for an installation, an upgrade and a removal, on the same files.
    systemctl disable --now pmustatd.service
    /bin/sh postin 1
    record rpm-installed systemctl show -p UnitFileState -p ActiveState pmustatd.service
    systemctl start pmustatd.service
    record rpm-pid show MainPID
    /bin/sh postin 2 && /bin/sh preun 1 && /bin/sh postun 1
    record rpm-pid show MainPID
    record rpm-upgraded systemctl show -p UnitFileState -p ActiveState pmustatd.service
    /bin/sh preun 0 && /bin/sh postun 0
    record rpm-removed systemctl show -p UnitFileState -p ActiveState pmustatd.service
"""


def released_deb():
    def make(scratch):
        run("git", "-C", ROOT, "archive", "--prefix=source/", "--output", scratch / "source.tar", RELEASE)
        run("tar", "-xf", "source.tar", cwd=scratch)
        run("cmake", "-S", "source", "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug", cwd=scratch)
        run("cmake", "--build", "build", "--target", "package", cwd=scratch, timeout=None)
        [package] = scratch.glob("build/*.deb")
        return package

    if run("git", "-C", ROOT, "cat-file", "-e", RELEASE, status=None).returncode:
        pytest.skip(f"git's history here lacks {RELEASE}")
    return cached(f"pmustatd-{RELEASE}.deb", make)


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    rpm = build_rpm(tmp_path_factory.mktemp("rpm"))
    scripts = {name: run("rpm", "--query", "--package", rpm, "--queryformat", f"%{{{name}}}").stdout
               for name in SCRIPTS}
    files = {"old.deb": released_deb(), "new.deb": build_deb(tmp_path_factory.mktemp("deb")), "edited.yaml": CONFIG}
    return Qemu("amd64", systemd=True).run(SCENARIO, {**files, **scripts})


def test_the_new_version_comes_up_by_itself(seen):
    seen.output("upgrade")
    versions = [seen.scrape(name).one("pmustatd_build_info").labels["version"] for name in ("old", "new")]
    assert versions == ["0.1.0", pmustatd("--version").stdout.split()[1]] and versions[0] != versions[1]
    assert (seen.output("enabled"), seen.output("restarts")) == ("enabled\n", "0\n")
    seen.output("reload")


def test_the_edited_config_and_flags_are_kept_and_used(seen):
    assert seen.output("config") == CONFIG
    assert "--log.level" in seen.output("command")
    assert seen.scrape("new").one("pmu_events_total", event="minor-faults").labels == {"event": "minor-faults"}


def test_the_rpms_scripts_follow_the_presets_restart_and_stop(seen):
    def state(name):
        return dict(line.split("=") for line in seen.output(name).split())

    assert state("rpm-installed") == {"UnitFileState": "enabled", "ActiveState": "inactive"}  # Debian's preset
    assert state("rpm-upgraded") == {"UnitFileState": "enabled", "ActiveState": "active"}
    assert len({record.output for record in seen.all("rpm-pid")}) == 2
    assert state("rpm-removed") == {"UnitFileState": "disabled", "ActiveState": "inactive"}
