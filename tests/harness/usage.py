"""What a running Daemon holds, as the kernel sees it: the counting process and its HTTP process together."""
import os
import re
from pathlib import Path


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def pids(process):
    return [process.pid, *children(process.pid)]


def open_fds(daemon):
    return sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids(daemon))


def memory_bytes(process, field):
    """A field of smaps_rollup. Pss divides each page among the processes that share it."""
    return sum(1024 * int(re.findall(rf"^{field}: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)[0])
               for pid in pids(process))


def resident_bytes(daemon):
    """Counts twice what the processes share, so it suits only the search for growth."""
    return memory_bytes(daemon, "Rss")


def cpu_seconds(process):
    return sum(int(path.read_text().split()[0])
               for pid in pids(process) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
