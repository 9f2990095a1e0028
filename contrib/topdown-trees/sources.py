"""Reads the vendors' files into trees. Only facts are kept: names, formulas, parents and thresholds."""
import ast
import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from expression import parse, render, rewrite

PERF_METRICS = {
    "retiring": "retiring", "bad_speculation": "bad-spec", "frontend_bound": "fe-bound", "backend_bound": "be-bound",
    "heavy_operations": "heavy-ops", "branch_mispredicts": "br-mispredict", "fetch_latency": "fetch-lat",
    "memory_bound": "mem-bound",
}
# Linux gives these no parent, or one that the CPU lacks.
ADOPTIONS = {"dtlb_load": "memory_bound"}


@dataclass
class Node:
    name: str
    parent: str
    formula: ast.expr
    condition: ast.expr | None = None  # the vendor's whole threshold, on fractions


@dataclass
class Tree:
    source: str
    nodes: list[Node] = field(default_factory=list)
    parts: dict[str, ast.expr] = field(default_factory=dict)  # what else the nodes may refer to


def short(name: str) -> str:
    return re.sub(r"^(tma_)?(info_)?", "", name.lower())


def linux_name(word: str) -> str:
    """cpu_core@NAME\\,cmask\\=1@ is "cpu/NAME,cmask=1/" to us, on any kind of core."""
    if word.startswith("tma_"):
        return short(word)
    if "@" not in word:
        return word.replace("\\", "")
    head, terms, modifiers = word.replace("\\", "").split("@")
    terms = terms if re.fullmatch(r"cpu(_core|_atom)?|armv8_pmuv3_0", head) else f"{head},{terms}"
    return f'"cpu/{terms}/{modifiers}"' if modifiers or re.search("[,=]", terms) else terms


def from_linux(version: str, entries: list[dict[str, str]], unit: str) -> Tree:
    tree = Tree(f"the pmu-events of Linux {version}")
    metrics = {short(entry["MetricName"]): entry for entry in entries
               if "MetricExpr" in entry and "MetricName" in entry and entry.get("Unit", "") == unit}
    for name, entry in metrics.items():
        groups = entry.get("MetricGroup", "").split(";")
        levels = [int(group[-1]) for group in groups if re.fullmatch(r"(Topdown|Pipeline)L\d", group)]
        if not levels or entry["MetricName"].startswith("tma_info"):
            if entry["MetricName"].startswith("tma_info") or name == "total_dispatch_slots":
                tree.parts[name] = parse(entry["MetricExpr"], linux_name)
            continue
        parents = [parent for group in groups if (parent := short(group.removesuffix("_group"))) in metrics
                   and group.endswith("_group")]
        parent = "" if levels[0] == 1 else parents[0] if parents else ADOPTIONS[name]
        threshold = entry.get("MetricThreshold")
        tree.nodes.append(Node(name, parent, parse(entry["MetricExpr"], linux_name),
                               parse(threshold, linux_name) if threshold else None))
    return tree


def perfmon_name(word: str) -> str:
    if word.startswith("tma_"):
        return short(word)
    if word.startswith("perf_metrics."):
        return "topdown-" + PERF_METRICS[word.partition(".")[2]]
    if "." not in word:
        return {"tsc": "TSC"}.get(word, word)
    name, *modifiers = word.removesuffix(":perf_metrics").replace(":retire_latency", ":R").split(":")
    return ":".join([name.upper(), *modifiers])


def without_samples(part: ast.expr) -> ast.expr | None:
    """Where no retirement latency was sampled, Intel's formulas fall back on a fixed cost."""
    if isinstance(part, ast.IfExp) and render(part.test).endswith(":R >= 0"):
        return rewrite(part.orelse, without_samples)
    return None


def from_percent(part: ast.expr) -> ast.expr | None:
    return ast.Constant(part.value / 100) if isinstance(part, ast.Constant) else None


def from_perfmon(path: Path) -> Tree:
    content = json.loads(path.read_text())
    tree = Tree(f"Intel's TMA metrics {content['Header']['TmaVersion']}")
    metrics = [metric for metric in content["Metrics"] if metric["Category"] == "TMA"]
    by_legacy_name = {metric["LegacyName"]: short(metric["MetricName"]) for metric in metrics}
    for metric in metrics:
        name = short(metric["MetricName"])
        if metric["MetricName"].startswith("Bottleneck"):
            continue
        formula = rewrite(parse(metric["BaseFormula"], perfmon_name), without_samples)
        if metric["MetricName"].startswith("Info"):
            tree.parts[name] = formula
            continue
        threshold = metric["Threshold"]
        aliases = {entry["Alias"]: by_legacy_name[entry["Value"]] for entry in threshold["ThresholdMetrics"]}
        tree.nodes.append(Node(name, short(metric.get("ParentCategory", "")), formula,
                               rewrite(parse(threshold["Formula"], aliases.__getitem__), from_percent)))
    return tree


def from_spreadsheet(path: Path, column: str) -> Tree:
    """Intel publishes most of the E cores' trees only so. A row without a formula is not on this core."""
    title, _, header, *rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines(keepends=True))
    tree = Tree(f"Intel's {path.stem} {title[2]}")
    n_levels = sum(cell.startswith("Level") for cell in header)
    ancestors = [""]

    def rename(word: str) -> str:
        return word if "." in word else word.lstrip("#").lower()

    for row in rows:
        level = next((level for level in range(1, n_levels + 1) if row[level]), 0)
        name, text = rename(row[level]), row[header.index(column)].strip()
        if row[0] in ("FE", "BAD", "BE", "RET"):
            ancestors[level:] = [name if text else ancestors[level - 1]]
            if text:
                tree.nodes.append(Node(name, ancestors[level - 1], parse(text, rename),
                                       parse(name + row[-1].removesuffix(" & P"))))
        elif text and name in ("slots", "clks", "pipeline_width"):
            tree.parts[name] = parse(text, rename)
    return tree


def from_arm(path: Path) -> Tree:
    """Stage 1 of Arm's method. Its formulas give percentages."""
    content = json.loads(path.read_text())
    decisions = content["methodologies"]["topdown_methodology"]["decision_tree"]
    children = {entry["name"]: entry["next_items"] for entry in decisions["metrics"]}

    def descend(names: list[str], parent: str) -> Iterator[Node]:
        for name in (name for name in names if name in content["metrics"]):
            text = re.sub(r"\b100 \* | \* 100\b", "", content["metrics"][name]["formula"])
            yield Node(name, parent, parse(text))
            yield from descend(children.get(name, []), name)

    return Tree("Arm's telemetry specification", list(descend(decisions["root_nodes"], "")))


def by_revision(first_revision: int, newer: Tree, older: Tree) -> Tree:
    """One tree for a core whose early revisions have an erratum."""
    for new, old in zip(newer.nodes, older.nodes, strict=True):
        if render(new.formula) != render(old.formula):
            new.formula = ast.IfExp(parse(f"cpu_revision >= {first_revision}"), new.formula, old.formula)
    return newer
