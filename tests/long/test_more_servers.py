"""The tests of tests/guest/test_server.py, on the other kernel and on other machines."""
import pytest

from guest.test_server import *  # noqa: F401, F403
from guest.test_server import server


@pytest.fixture(scope="module", params=["skylake-6.12", "spr-6.1", "spr-6.12", "zen4-6.1", "zen4-6.12"])
def lab(request):
    return server(*request.param.split("-"))
