"""Running the binary as other users."""
import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from .paths import BINARY

NOBODY = 65534


def as_user(uid=NOBODY, gid=None, groups=(), capabilities=()):
    """The words to put before a command. Capabilities are spelt like "perfmon"."""
    granted = ",".join(["-all", *(f"+{name}" for name in capabilities)])
    return ["setpriv", f"--reuid={uid}", f"--regid={uid if gid is None else gid}",
            f"--groups={','.join(map(str, groups))}" if groups else "--clear-groups",
            f"--inh-caps={granted}", f"--ambient-caps={granted}"]


@contextlib.contextmanager
def acting_as(uid):
    """The sockets that this process makes meanwhile are that user's."""
    if os.geteuid() != 0:
        pytest.skip("changing user takes root")
    os.setegid(uid)
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)


@pytest.fixture(scope="session")
def public_directory():
    """It outlives every daemon, which would put its control socket back while the directory is being removed."""
    with tempfile.TemporaryDirectory(prefix="public-") as name:
        Path(name).chmod(0o755)
        yield name


@pytest.fixture
def public_binary(public_directory):
    """A copy of the binary that any user can run, in a directory that any user can write."""
    if os.geteuid() != 0:
        pytest.skip("changing user takes root")
    name = tempfile.mkdtemp(dir=public_directory)
    Path(name).chmod(0o1777)
    binary = Path(shutil.copy(BINARY, name))
    binary.chmod(0o755)
    return binary
