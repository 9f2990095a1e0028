"""What the tests of the real binary share. docs/development.md has examples."""
from .daemon import Daemon, Response, fetch
from .lab import Lab
from .metrics import Metrics
from .paths import BINARY, ROOT, shared
from .process import free_port, pmustatd, run, wait_for
from .prometheus import Prometheus, promtool_check
from .qemu import Qemu

__all__ = ["BINARY", "ROOT", "Daemon", "Lab", "Metrics", "Prometheus", "Qemu", "Response", "fetch",
           "free_port", "pmustatd", "promtool_check", "run", "shared", "wait_for"]
