"""A strict reader of Prometheus's text format. Every scrape in every test passes through it."""
import math
import re
from collections import namedtuple

NAME = r"[a-zA-Z_:][a-zA-Z0-9_:]*"
LABEL = r'([a-zA-Z_][a-zA-Z0-9_]*)="((?:[^"\\\n]|\\["\\n])*)"'
SAMPLE = re.compile(rf"(?P<name>{NAME})(?:\{{(?P<labels>{LABEL}(?:,{LABEL})*)\}})? (?P<value>\S+)")
COMMENT = re.compile(rf"# (HELP|TYPE) ({NAME}) (.*)")

Sample = namedtuple("Sample", "name labels value")


def unescape(text):
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)


def parse_sample(line):
    match = SAMPLE.fullmatch(line)
    assert match, f"not a sample: {line!r}"
    pairs = re.findall(LABEL, match["labels"] or "")
    labels = {name: unescape(value) for name, value in pairs}
    assert len(labels) == len(pairs), f"a label is repeated: {line}"
    value = float(match["value"])
    assert math.isfinite(value), f"not a finite number: {line}"
    return Sample(match["name"], labels, value)


class Metrics:
    """One scrape. In queries, label values may be numbers: value("pmu_cycles_total", cpu=0)."""

    def __init__(self, text, time=None):
        self.text = text
        self.time = time  # in seconds, on the monotonic clock of the machine that served it
        self.types, self.helps, self.samples = {}, {}, []
        assert text.endswith("\n"), f"the text is cut short: {text[-200:]!r}"
        family = None
        for line in text[:-1].split("\n"):
            if comment := COMMENT.fullmatch(line):
                kind, family, rest = comment.groups()
                known = self.types if kind == "TYPE" else self.helps
                assert family not in known, f"a family is repeated: {line}"
                known[family] = unescape(rest)
                continue
            sample = parse_sample(line)
            assert sample.name == family and family in self.types and family in self.helps, (
                f"not under its own HELP and TYPE: {line}")
            assert sample.value >= 0 or self.types[family] != "counter", f"a negative counter: {line}"
            self.samples.append(sample)
        self.series = {(name, frozenset(labels.items())): value for name, labels, value in self.samples}
        assert len(self.series) == len(self.samples), "a series is repeated"

    def __contains__(self, name):
        return bool(self.select(name))

    def select(self, name, /, **labels):
        """The samples of a family that have these labels, and perhaps others."""
        return [sample for sample in self.samples if sample.name == name
                and all(sample.labels.get(key) == str(value) for key, value in labels.items())]

    def one(self, name, /, **labels):
        found = self.select(name, **labels)
        assert len(found) == 1, (f"{len(found)} series match {name} {labels}, among:\n"
                                 + self.lines(rf"{name}\b|pmu_metric_available"))
        return found[0]

    def value(self, name, /, **labels):
        """The value of the only series that matches."""
        return self.one(name, **labels).value

    def total(self, name, /, **labels):
        """The sum of the series that match, of which there must be some."""
        found = self.select(name, **labels)
        assert found, f"no series matches {name} {labels}:\n" + self.lines("pmu_metric_available")
        return sum(sample.value for sample in found)

    def label_values(self, name, label, /, **labels):
        return {sample.labels.get(label) for sample in self.select(name, **labels)}

    def reason(self, metric):
        """Why a metric is absent, or "ok"."""
        sample = self.one("pmu_metric_available", metric=metric)
        assert sample.value == (sample.labels["reason"] == "ok"), sample
        return sample.labels["reason"]

    def lines(self, pattern):
        """The lines that start with a regular expression."""
        return "\n".join(line for line in self.text.split("\n") if re.match(pattern, line))

    def increase(self, earlier, name, /, **labels):
        return self.total(name, **labels) - earlier.total(name, **labels)

    def rate(self, earlier, name, /, **labels):
        return self.increase(earlier, name, **labels) / (self.time - earlier.time)

    def fallen_since(self, earlier):
        """The counters of both scrapes that are lower in this one."""
        return [key for key, value in self.series.items()
                if self.types[key[0]] == "counter" and value < earlier.series.get(key, 0)]
