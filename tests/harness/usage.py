"""What a running Daemon holds, as the kernel sees it."""
import os
from pathlib import Path


def open_fds(daemon):
    return len(os.listdir(f"/proc/{daemon.pid}/fd"))


def resident_bytes(daemon):
    return int(Path(f"/proc/{daemon.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
