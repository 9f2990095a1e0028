"""The packages, made from the build that is under test."""
from .images import locked
from .paths import BINARY
from .process import run


def _build(generator, directory, *options):
    with locked(BINARY.parent / "package"):  # cpack writes to the build directory too
        # A strict umask must not reach the package's files.
        run("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-G", generator, "-B", directory, *options,
            umask=0o077, timeout=None)
    (package,) = directory.glob(f"*.{generator.lower()}")
    return package


def build_deb(directory):
    """Returns the path of a new package in `directory`."""
    return _build("DEB", directory)


def build_rpm(directory, *cpack_options):
    return _build("RPM", directory, *cpack_options)
