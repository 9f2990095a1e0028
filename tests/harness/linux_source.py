"""Linux 6.12's pmu-events and its perf, from Debian's source package. Both are kept in the cache."""
import os
import re
from pathlib import Path

from .paths import ROOT
from .process import run

TARBALL = Path("/usr/src/linux-source-6.12.tar.xz")
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "pmustatd/linux-6.12"


def cached(name, make):
    if not (CACHE / name).exists():
        run(ROOT / "contrib/packages/install", "linux-source", timeout=None)
        work = CACHE / f"{name}.{os.getpid()}"
        work.mkdir(parents=True)
        make(work).rename(CACHE / name)
        run("rm", "-r", work)
    return CACHE / name


def pmu_events():
    """Unpacked by the very command of the manual."""
    def unpack(work):
        command = re.search(r"^sudo (tar -xf .*)$", (ROOT / "docs/topdown.md").read_text().replace("\\\n", ""), re.M)[1]
        run("sh", "-c", command.replace("/usr/local/share", str(work)), timeout=None)
        return work / "pmu-events"
    return cached("pmu-events", unpack)


def perf():
    """Debian 12's own is 6.1, which has other metrics."""
    def build(work):
        run("tar", "-xf", TARBALL, "-C", work, "--strip-components=1", "--wildcards", "*/tools/*", "*/scripts/*",
            "*/include/uapi/*", "linux-source-6.12/Makefile", timeout=None)
        without = "LIBELF LIBTRACEEVENT LIBPYTHON LIBPERL SLANG LIBUNWIND JVMTI LIBLLVM LIBPFM4 SHELLCHECK".split()
        run("make", "-C", work / "tools/perf", *(f"NO_{part}=1" for part in without), "BUILD_BPF_SKEL=0", "WERROR=0",
            "JEVENTS_ARCH=x86", "JEVENTS_MODEL=sapphirerapids,skylakex,amdzen4", "perf", timeout=None)
        return work / "tools/perf/perf"
    return cached("perf", build)
