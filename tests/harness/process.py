"""Running commands, and waiting."""
import logging
import socket
import subprocess
import time

from .paths import BINARY

# Only there to end a hang: the tests must pass on a heavily loaded machine.
PATIENCE_SECONDS = 120
GUEST_PATIENCE_SECONDS = 900


def run(*command, status=0, timeout=PATIENCE_SECONDS, **options):
    """Runs a command to its end and returns the CompletedProcess. `status=None` accepts any status."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("text", True)
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, timeout=timeout, **options)
    assert status in (None, result.returncode), (
        f"`{' '.join(words)}` ended with {result.returncode}, not {status}:\n{result.stdout[-2000:]}{result.stderr}")
    return result


def pmustatd(*arguments, **options):
    """run() for a command of the real binary."""
    return run(BINARY, *arguments, **options)


def wait_for(condition, what, timeout=PATIENCE_SECONDS, interval=0.05):
    """Calls `condition` until its result is true, and returns that result."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(interval)
    return result


def free_port():
    """A loopback port that was free a moment ago, for programs that cannot be given port 0."""
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def stop(process):
    """Ends a Popen with SIGTERM, or failing that SIGKILL, and returns its status."""
    process.terminate()
    try:
        return process.wait(PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()


def show_on_failure(text):
    """pytest shows the log of a test that fails. A benchmark's output stays clean."""
    logger = logging.getLogger("harness")
    logger.setLevel(logging.INFO)
    logger.info("%s", text)
