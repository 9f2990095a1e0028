"""The .deb, made from the build that is under test."""
from .images import locked
from .paths import BINARY
from .process import run


def build_deb(directory):
    """Returns the path of a new package in `directory`."""
    with locked(BINARY.parent / "package"):  # cpack writes to the build directory too
        # A strict umask must not reach the package's files.
        run("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", directory, umask=0o077,
            timeout=None)
    (package,) = directory.glob("*.deb")
    return package
