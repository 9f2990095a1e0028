"""Kernels, root file systems and cross builds for the QEMU guests.

One tree of Debian's packages is both a cross build's sysroot and the guest's initramfs.
`python3 -m harness.images`, run in tests/, prepares them all; otherwise the first test does.
"""
import contextlib
import fcntl
import hashlib
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

from lab.lab import debian
from lab.lab.build import extract_vmlinux

from .paths import BINARY, CACHE, ROOT
from .process import run

TRIPLETS = {"arm64": "aarch64-linux-gnu", "ppc64el": "powerpc64le-linux-gnu", "amd64": "x86_64-linux-gnu"}
KERNELS = {"arm64": "linux-image-arm64", "ppc64el": "linux-image-powerpc64le", "amd64": "linux-image-amd64"}

# What no guest reads. Leaving it out shortens each boot.
UNUSED = ["./usr/include", "./usr/share/doc/*", "./usr/share/man/*/*", "./usr/share/info/*",
          "./usr/share/locale", "./usr/share/zoneinfo", "./var/cache/*/*", "./var/lib/apt", "*/gconv", "*.a"]


@contextlib.contextmanager
def locked(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name, make):
    """The path of a cache entry. If it is missing, make(scratch) creates it and returns its path."""
    path = CACHE / name
    with locked(path):
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                make(Path(scratch)).rename(path)
    return path


def cpio(directory, excluded=()):
    """An initramfs of a directory, in which root owns everything."""
    pruned = [word for pattern in excluded for word in ("-path", pattern, "-prune", "-o")]
    names = run("find", ".", *pruned, "-print0", cwd=directory, text=False).stdout
    return run("cpio", "--quiet", "-o0", "-H", "newc", "-R", "0:0", input=names, cwd=directory,
               text=False).stdout


def kernel(architecture):
    def make(scratch):
        package = debian.download_kernel(KERNELS[architecture], scratch, architecture)
        # /boot comes first, so the modules need not be unpacked.
        with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as unpacker:
            with tarfile.open(fileobj=unpacker.stdout, mode="r|") as archive:
                member = next(member for member in archive if member.name.startswith("./boot/vmlinu"))
                image = archive.extractfile(member).read()
        if architecture == "amd64":
            extract_vmlinux(image, scratch / "kernel")
        else:
            (scratch / "kernel").write_bytes(image)
        return scratch / "kernel"

    return cached(f"kernel-{architecture}", make)


def bootstrap_options(architecture):
    libraries = [line for line in (ROOT / "contrib/packages/build.txt").read_text().splitlines()
                 if line.startswith("lib") and line != "libbpf-dev"]  # a cross build has no BPF
    if architecture == "amd64":  # a native tree can be really installed, so that dpkg works in it
        packages = [*libraries, "libbpf1", "busybox", "systemd-sysv"]
        return ["--variant=essential", "--include", ",".join(packages)]
    return ["--variant=extract", "--include", ",".join([*libraries, "busybox", "libgcc-s1"])]


def system(architecture):
    """A directory that holds the tree as root/ and as `initramfs`."""
    options = bootstrap_options(architecture)

    def make(scratch):
        root = scratch / "system/root"
        root.mkdir(parents=True)
        (scratch / "sources.list").write_text(debian.sources("deb"))
        debian.run("mmdebstrap", f"--architectures={architecture}", *options, "bookworm",
                   scratch / "root.tar", scratch / "sources.list")
        debian.run("tar", "-xpf", scratch / "root.tar", "-C", root, "--exclude=./dev/*")
        # An absolute link would lead the linker out of the sysroot.
        for link in run("find", root, "-type", "l", "-lname", "/*.so*").stdout.splitlines():
            run("ln", "-sfnr", f"{root}{os.readlink(link)}", link)
        (root.parent / "initramfs").write_bytes(cpio(root, UNUSED))
        return root.parent

    return cached(f"system-{architecture}-{hashlib.sha256(str(options).encode()).hexdigest()[:12]}", make)


def compile_program(architecture, source, output):
    run(f"{TRIPLETS[architecture]}-gcc", "-O2", "-static", "-Wall", "-Wextra", "-Wconversion", "-Werror",
        source, "-o", output)


def daemon(architecture):
    """The binary for a guest, brought up to date if it is a cross build."""
    if architecture == "amd64":
        return BINARY
    image, triplet = system(architecture), TRIPLETS[architecture]
    root, build = image / "root", ROOT / "build" / image.name
    environment = dict(os.environ, PKG_CONFIG_SYSROOT_DIR=str(root),
                       PKG_CONFIG_LIBDIR=f"{root}/usr/lib/{triplet}/pkgconfig:{root}/usr/share/pkgconfig")
    with locked(build):
        if not (build / "build.ninja").exists():
            run("cmake", "-S", ROOT, "-B", build, "-G", "Ninja", "-DPMUSTATD_WERROR=ON",
                "-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_SYSTEM_PROCESSOR={triplet.split('-')[0]}",
                f"-DCMAKE_SYSROOT={root}", f"-DCMAKE_C_COMPILER={triplet}-gcc", "-DCMAKE_BUILD_TYPE=Release",
                "-DCMAKE_C_FLAGS_RELEASE=-O2", env=environment, timeout=None)
        run("cmake", "--build", build, "--target", "pmustatd", env=environment, timeout=None)
    return build / "pmustatd"


if __name__ == "__main__":
    for name in TRIPLETS:
        kernel(name)
        system(name)
        daemon(name)
