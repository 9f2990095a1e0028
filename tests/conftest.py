"""Fixtures for all Python tests, and how tests are shared out between workers."""
import contextlib

import pytest

pytest.register_assert_rewrite("harness")

from harness import Daemon, Prometheus  # noqa: E402


@pytest.fixture
def start_daemon():
    """start_daemon(config, *arguments, **options) returns a Daemon that is stopped after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Daemon(*arguments, **options))


@pytest.fixture
def start_prometheus():
    """start_prometheus(targets, **options) returns a Prometheus that is stopped after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Prometheus(*arguments, **options))


def shared_fixtures(item):
    """Names the fixtures of module or class scope that a test uses, each with its parameter."""
    indices = item.callspec.indices if hasattr(item, "callspec") else {}
    return [f"{name}{indices.get(name, '')}"
            for name, definitions in sorted(item._fixtureinfo.name2fixturedefs.items())
            if definitions[-1].scope in ("module", "class")]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under `--dist loadgroup`, tests that share a guest's boot run on one worker, so it boots once."""
    if not config.pluginmanager.hasplugin("xdist"):
        return
    for item in items:
        if shared := shared_fixtures(item):
            item.add_marker(pytest.mark.xdist_group(name="-".join([item.path.stem, *shared])))
