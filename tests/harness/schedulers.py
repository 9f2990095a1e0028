"""Guests of the lab in which systemd runs a real Slurm or a real kubelet. node/ has the guest's side."""
import hashlib
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest

from lab.lab import debian

from .images import cached
from .paths import ROOT
from .process import run

NODE = Path(__file__).with_name("node")


def _cached_list(name, make):
    """A cache entry that make(packages, scratch) creates from a list in contrib/packages."""
    lines = (ROOT / f"contrib/packages/{name}.txt").read_text().splitlines()
    packages = [line for line in lines if line and not line.startswith("#")]
    digest = hashlib.sha256(str(packages).encode()).hexdigest()[:12]
    return cached(f"{name}-{digest}", lambda scratch: make(packages, scratch))


def debian_programs(name):
    """A tree of a list's packages, and of whatever they need that this host lacks."""
    def make(packages, scratch):
        plan = debian.run("apt-get", "--simulate", "--no-install-recommends", "install", *packages)
        needed = {line.split()[1] for line in plan.splitlines() if line.startswith("Inst ")}
        debian.run("apt-get", "download", *sorted({*packages, *needed}), cwd=scratch)
        for package in scratch.glob("*.deb"):
            debian.run("dpkg-deb", "--extract", package, scratch / "root")
        return scratch / "root"

    return _cached_list(name, make)


def kubernetes_programs():
    """The directory of kubelet, kube-apiserver, kubectl, helm and etcd."""
    def make(packages, scratch):
        if not shutil.which("micromamba"):
            pytest.skip("Kubernetes and Helm come from conda-forge, which takes micromamba")
        run("micromamba", "create", "--yes", "--quiet", "--prefix", scratch / "conda", "--override-channels",
            "--channel", "conda-forge", *packages, timeout=None)
        return scratch / "conda"

    return _cached_list("conda-forge", make) / "bin"


def _run_on_node(lab, scheduler, programs, script, files, **variables):
    """The scenario hands over to node/boot, whose systemd starts it again as a service."""
    lines = [f'[ -n "${{INVOCATION_ID:-}}" ] || exec /bin/sh node/boot {shlex.quote(str(programs))} "$PMUSTATD"',
             "PMUSTATD=/usr/bin/pmustatd", *(f"{name}={shlex.quote(str(text))}" for name, text in variables.items()),
             ". node/systemd.sh", f". node/{scheduler}.sh", textwrap.dedent(script)]
    return lab.run("\n".join(lines), {"node": NODE, "systemd": ROOT / "systemd", **(files or {})})


def run_on_slurm(lab, script, files=None, slurm_conf=""):
    """Lab.run() on a cluster of one node. The script also has the functions of node/systemd.sh and node/slurm.sh."""
    return _run_on_node(lab, "slurm", debian_programs("slurm"), script, files, SLURM_CONF=slurm_conf)


def run_on_kubelet(lab, driver, script, files):
    """Likewise with node/kubelet.sh. The cgroup driver is "systemd" or "cgroupfs"."""
    return _run_on_node(lab, "kubelet", debian_programs("containerd"), script, files, DRIVER=driver,
                        KUBELET=kubernetes_programs() / "kubelet")
