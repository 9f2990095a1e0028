"""The shipped dashboards and rules, and Grafana's part in running a query."""
import json
import re

from .paths import ROOT

PROMETHEUS = ROOT / "contrib/prometheus"
GRAFANA = ROOT / "contrib/grafana"
RULE_FILES = [PROMETHEUS / "pmustatd.rules.yml", PROMETHEUS / "pmustatd.alerts.yml"]
FILES = {path.stem.removeprefix("pmustatd-"): path for path in sorted(GRAFANA.glob("dashboards/*.json"))}
DASHBOARDS = {name: json.loads(path.read_text()) for name, path in FILES.items()}

# $1 and the like are PromQL's own.
VARIABLE = re.compile(r"\$([A-Za-z_]\w*)")


def panels(dashboard):
    return [panel for panel in DASHBOARDS[dashboard]["panels"] if panel["type"] != "row"]


def find_panel(dashboard, title):
    [panel] = [panel for panel in panels(dashboard) if panel["title"] == title]
    return panel


def fill(expression, **values):
    """Puts values in the place of variables. A list stands for a choice of several."""
    def text(match):
        value = {"__rate_interval": "1m", "__range": "5m", "cluster": "", **values}[match[1]]
        return value if isinstance(value, str) else "(" + "|".join(value) + ")"
    return VARIABLE.sub(text, expression)


def labels_shown(panel, target):
    """The labels that a query's legend, or its table's columns, rely on."""
    if panel["type"] != "table":
        return set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
    columns = panel["transformations"][-1]["options"]["indexByName"]
    return {column for column in columns if not column.startswith("Value")}
