"""The tests of tests/guest/test_yield.py, on the other kernel and beside the NMI watchdog."""
import pytest

from guest.test_yield import *  # noqa: F401, F403
from harness import Lab


@pytest.fixture(scope="module", params=[("6.12", False), ("6.12", True), ("6.1", True)], ids=str)
def lab(request):
    return Lab("spr", cpus=3, kernel=request.param[0], nmi_watchdog=request.param[1])
