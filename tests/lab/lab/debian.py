"""Gets packages from the Debian archive that this machine is set up to use."""
import os
import subprocess

from . import CACHE, LabError

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def run(*command, cwd=None):
    """Runs a program quietly and returns its output. A failure shows the end of it."""
    # Debian's own python3 and meson come first, whatever else is installed.
    env = dict(os.environ, PATH="/usr/sbin:/usr/bin:/sbin:/bin", LC_ALL="C.UTF-8",
               DEBIAN_FRONTEND="noninteractive")
    words = [str(word) for word in command]
    result = subprocess.run(words, cwd=cwd, env=env, text=True, capture_output=True,
                            stdin=subprocess.DEVNULL)
    if result.returncode:
        tail = "\n".join((result.stdout + result.stderr).splitlines()[-30:])
        raise LabError(f"`{' '.join(words)}` failed:\n{tail}")
    return result.stdout


def private_apt_options():
    """Refreshes a private index with source packages, leaving the system's alone."""
    home = CACHE / "apt"
    for directory in ("lists/partial", "cache", "empty"):
        (home / directory).mkdir(parents=True, exist_ok=True)
    targets = run("apt-get", "indextargets", "--format", "$(ORIGIN) $(REPO_URI) $(RELEASE)",
                  "Created-By: Packages", "Component: main")
    archives = {line.split(" ", 1)[1] for line in targets.splitlines()
                if line.startswith("Debian http")}
    if not archives:
        raise LabError("apt knows no Debian archive: run `apt-get update` first")
    (home / "sources.list").write_text("".join(
        f"{kind} [signed-by={KEYRING}] {archive} main\n"
        for archive in sorted(archives) for kind in ("deb", "deb-src")))
    options = ["-o", f"Dir::Etc::SourceList={home}/sources.list",
               "-o", f"Dir::Etc::SourceParts={home}/empty",
               "-o", f"Dir::State::Lists={home}/lists",
               "-o", f"Dir::Cache={home}/cache"]
    run("apt-get", *options, "update")
    return options


def unpack_source(package, scratch):
    """Returns the unpacked source tree of a package."""
    run("apt-get", *private_apt_options(), "source", "--download-only", package, cwd=scratch)
    run("dpkg-source", "-x", next(scratch.glob("*.dsc")), scratch / "tree")
    return scratch / "tree"


def unpack_kernel(meta_package, scratch):
    """Returns the unpacked files of the kernel that a meta-package stands for."""
    options = private_apt_options()
    depends = run("apt-cache", *options, "depends", meta_package).split()
    run("apt-get", *options, "download", depends[depends.index("Depends:") + 1], cwd=scratch)
    run("dpkg-deb", "-x", next(scratch.glob("*.deb")), scratch / "tree")
    return scratch / "tree"
