"""A scenario is a shell script that runs in a guest and records what it sees. The test judges it here.

scenario.sh has the functions that a script can call.
"""
import re
import shlex
import shutil
import textwrap
from collections import namedtuple
from pathlib import Path

from .metrics import Metrics
from .process import show_on_failure

RECORD = re.compile(r"^@@begin (\S+) (\d+) (\d+) (\d+)\n(.*?)\n@@end\n", re.MULTILINE | re.DOTALL)

# Times are in seconds of the guest's monotonic clock.
Record = namedtuple("Record", "name status start end output")


def write_scenario(directory, script, files, **variables):
    """Writes scenario.sh, and `files`, which maps each name to a text, to bytes or to a Path to copy."""
    settings = "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in variables.items())
    library = Path(__file__).with_name("scenario.sh").read_text()
    whole = settings + library + textwrap.dedent(script)
    for name, content in {**(files or {}), "scenario.sh": whole}.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            (shutil.copytree if content.is_dir() else shutil.copy)(content, path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)


class Observations:
    """What a scenario recorded. `observations[name]` is the only Record of that name."""

    def __init__(self, output):
        self.records = [Record(name, int(status), int(start) / 1e9, int(end) / 1e9, text)
                        for name, status, start, end, text in RECORD.findall(output)]
        self.log = "".join(record.output for record in self.all("log"))
        rest = RECORD.sub(r"[recorded \1, status \2]\n", output)
        report = f"The guest's output:\n{rest[-6000:]}\nThe daemon's log:\n{self.log}"
        assert re.search(r"^@@exit 0$", rest, re.MULTILINE), f"the scenario failed. {report}"
        show_on_failure(report)

    def all(self, name):
        return [record for record in self.records if record.name == name]

    def __getitem__(self, name):
        found = self.all(name)
        assert len(found) == 1, f"{len(found)} records are named {name}"
        return found[0]

    def output(self, name):
        """The output of a command that must have succeeded."""
        return checked_output(self[name])

    def scrape(self, name):
        return as_metrics(self[name])

    def scrapes(self, *names):
        """All the scrapes of these names, in order."""
        found = [as_metrics(record) for record in self.records if record.name in names]
        assert found, f"no scrape is named {names}"
        return found


def checked_output(record):
    assert record.status == 0, f"{record.name} ended with {record.status}:\n{record.output}"
    return record.output


def as_metrics(record):
    return Metrics(checked_output(record), (record.start + record.end) / 2)
