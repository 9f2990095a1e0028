"""Gets packages from the Debian archive that this machine is set up to use."""
import os
import subprocess

from . import LabError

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


def sources(kind):
    """Lines of a sources.list, "deb" or "deb-src", for the Debian archives that apt uses here."""
    targets = run("apt-get", "indextargets", "--format", "$(ORIGIN) $(REPO_URI) $(RELEASE)",
                  "Created-By: Packages", "Component: main")
    archives = {line.split(" ", 1)[1] for line in targets.splitlines() if line.startswith("Debian ")}
    if not archives:
        raise LabError("apt knows no Debian archive: run `apt-get update` first")
    return "".join(f"{kind} [signed-by={KEYRING}] {archive} main\n" for archive in sorted(archives))


def private_apt_options(home, kind, architecture="amd64"):
    """Fetches a private index, leaving the system's alone."""
    for directory in ("lists/partial", "cache", "empty"):
        (home / directory).mkdir(parents=True)
    (home / "sources.list").write_text(sources(kind))
    (home / "status").touch()
    (home / "no-hooks.conf").write_text("#clear APT::Update;\n")
    options = ["-c", home / "no-hooks.conf",
               "-o", f"APT::Architecture={architecture}",
               "-o", f"APT::Architectures={architecture}",
               "-o", f"Dir::Etc::SourceList={home}/sources.list",
               "-o", f"Dir::Etc::SourceParts={home}/empty",
               "-o", f"Dir::State::Lists={home}/lists",
               "-o", f"Dir::State::status={home}/status",
               "-o", f"Dir::Cache={home}/cache"]
    run("apt-get", *options, "update")
    return options


def unpack_source(package, scratch):
    """Returns the unpacked source tree of a package."""
    options = private_apt_options(scratch / "apt", "deb-src")
    run("apt-get", *options, "source", "--download-only", package, cwd=scratch)
    run("dpkg-source", "-x", next(scratch.glob("*.dsc")), scratch / "tree")
    return scratch / "tree"


def download_kernel(meta_package, scratch, architecture="amd64"):
    """Returns the .deb of the kernel that a meta-package stands for."""
    options = private_apt_options(scratch / "apt", "deb", architecture)
    depends = run("apt-cache", *options, "depends", meta_package).split()
    run("apt-get", *options, "download", depends[depends.index("Depends:") + 1], cwd=scratch)
    return next(scratch.glob("*.deb"))
