"""Guests of Debian's own QEMU: real arm64 and POWER10 PMU drivers, and a real systemd."""
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import images
from .process import GUEST_PATIENCE_SECONDS
from .scenario import Observations, write_scenario

# The program, the console, the default CPU and further options.
MACHINES = {
    # Instructions count only under -icount. With sleep=off, idle time takes no real time.
    "arm64": ("aarch64", "ttyAMA0", "neoverse-n1", "-M virt -icount shift=0,sleep=off"),
    # With -icount it boots only one CPU, but its time does not depend on the host's load.
    "ppc64el": ("ppc64", "hvc0", "power10", "-M pseries,x-vof=on -vga none -icount shift=0,sleep=off -smp 1"),
    "amd64": ("x86_64", "ttyS0", "qemu64", "-M q35"),
}

# A message from the kernel in the middle of a record would spoil it.
KERNEL_ARGUMENTS = "loglevel=1 panic=-1 mitigations=off cryptomgr.notests no_timer_check nosoftlockup"

PLAIN_INIT = """#!/bin/busybox sh
/bin/busybox mkdir -p /proc /sys /run /tmp /sbin /usr/sbin
/bin/busybox --install -s
[ -e /etc/passwd ] || echo root:x:0:0::/:/bin/sh >/etc/passwd
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
ip link set lo up
cd /scenario && /bin/busybox sh scenario.sh
stty sane # waits until the console has drained
poweroff -f
"""

SYSTEMD_INIT = """#!/bin/sh
/bin/busybox ln -s /bin/busybox /usr/bin/wget
exec /lib/systemd/systemd --unit=scenario.service --show-status=0
"""

SCENARIO_UNIT = """[Unit]
Wants=basic.target
After=basic.target
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate

[Service]
WorkingDirectory=/scenario
ExecStart=/bin/sh -c '/bin/busybox sh scenario.sh 2>&1 | cat; stty sane <&1'
Environment=SYSTEMD_PAGER=cat SYSTEMD_COLORS=0
StandardOutput=tty
"""


@dataclass(frozen=True)
class Qemu:
    """A machine to boot. Only amd64 has a whole Debian, with dpkg and systemd; it has no PMU."""
    architecture: str
    systemd: bool = False  # as PID 1
    cpu: str = None  # QEMU's -cpu
    cpus: int = 2
    kernel_arguments: str = ""  # such as sysctl.kernel.perf_event_paranoid=2; Debian's default is 3

    def _write_overlay(self, overlay, script, files, programs):
        (overlay / "scenario").mkdir(parents=True)
        write_scenario(overlay / "scenario", script, files, PMUSTATD="/scenario/pmustatd")
        if "start_daemon" in script or "PMUSTATD" in script:
            shutil.copy(images.daemon(self.architecture), overlay / "scenario/pmustatd")
        for source in programs:
            images.compile_program(self.architecture, source, overlay / "scenario" / source.stem)
        (overlay / "init").write_text(SYSTEMD_INIT if self.systemd else PLAIN_INIT)
        (overlay / "init").chmod(0o755)
        if self.systemd:
            (overlay / "etc/systemd/system").mkdir(parents=True)
            (overlay / "etc/systemd/system/scenario.service").write_text(SCENARIO_UNIT)

    def run(self, script, files=None, programs=()):
        """Runs a scenario and returns its Observations.

        `programs` are the Paths of C files, each compiled into the scenario's directory under its stem.
        """
        program, console, cpu, options = MACHINES[self.architecture]
        with tempfile.TemporaryDirectory(prefix="guest-") as name:
            scratch = Path(name)
            self._write_overlay(scratch / "overlay", script, files, programs)
            shutil.copy(images.system(self.architecture) / "initramfs", scratch)
            with open(scratch / "initramfs", "ab") as initramfs:
                initramfs.write(images.cpio(scratch / "overlay"))
            # One thread, as -icount implies anyway: with one for each CPU, the amd64 guest can lock up.
            command = ["setpriv", "--pdeathsig", "TERM", "timeout", str(GUEST_PATIENCE_SECONDS),
                       f"qemu-system-{program}", "-smp", str(self.cpus), *options.split(),
                       "-cpu", self.cpu or cpu, "-accel", "tcg,thread=single", "-m", "1G", "-nic", "none",
                       "-display", "none", "-monitor", "none", "-serial", f"file:{scratch}/console",
                       "-no-reboot", "-kernel", images.kernel(self.architecture),
                       "-initrd", scratch / "initramfs",
                       "-append", f"console={console} {KERNEL_ARGUMENTS} {self.kernel_arguments}"]
            (scratch / "console").touch()
            qemu = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            return Observations((scratch / "console").read_text(errors="replace") + qemu.stderr)
