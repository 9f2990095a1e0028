"""The tests of tests/guest/test_cgroup_truth.py, on the other kernel."""
import pytest

from guest.test_cgroup_truth import *  # noqa: F401, F403
from harness import Lab


@pytest.fixture(scope="module")
def lab():
    return Lab("spr", cpus=2, kernel="6.1")
