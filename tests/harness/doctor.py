"""Reads the output of `pmustatd doctor`."""
import re
from collections import namedtuple

FINDING = re.compile(r"^(ok|note|PROBLEM) +(\S+(?: \S+)*)  +(.*)\n(?: +fix: (.*)\n)?", re.MULTILINE)

Finding = namedtuple("Finding", "verdict topic text fix")


class Findings:
    """Checks that the last line and the exit status agree with the findings."""

    def __init__(self, output, status):
        print(output)  # pytest shows it on a failure
        self.all = [Finding(*fields) for fields in FINDING.findall(output)]
        self.problems = [finding.topic for finding in self.all if finding.verdict == "PROBLEM"]
        assert re.fullmatch(rf"\n{len(self.problems) or 'No'} problems?\.\n", FINDING.sub("", output))
        assert status == (1 if self.problems else 0)
        assert all(finding.fix for finding in self.all if finding.verdict == "PROBLEM")

    def of(self, topic):
        return [finding for finding in self.all if finding.topic == topic]

    def __getitem__(self, topic):
        (finding,) = self.of(topic)
        return finding
