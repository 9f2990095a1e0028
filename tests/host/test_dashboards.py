"""The dashboards as files: current, valid by Grafana's schema, and sound by our own checks."""
import copy
import itertools
import json
import re
import sys

import pytest
import yaml

from harness import ROOT, run
from harness.dashboards import DASHBOARDS, FILES, GRAFANA, RULE_FILES, VARIABLE, panels

SCHEMA = ROOT / "tests/grafana"
DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
UNITS = {"none", "percentunit", "flops", "hertz", "ops", "watt", "Bps"}
each_dashboard = pytest.mark.parametrize("name", ["fleet", "host", "workloads", "jobs"])


def test_the_committed_files_are_what_the_generator_writes(tmp_path):
    run(sys.executable, GRAFANA / "generator/generate.py", tmp_path)
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert written == {path.name: path.read_text() for path in FILES.values()}, (
        "run contrib/grafana/generator/generate.py")


def test_the_schema_accepts_the_dashboards_and_refuses_spoilt_ones(tmp_path):
    def first(dashboard, kind):
        return next(panel for panel in dashboard["panels"] if panel["type"] == kind)

    faults = {
        "graphTooltip": lambda dashboard: dashboard.update(graphTooltip=7),
        "colourMode": lambda dashboard: first(dashboard, "stat")["options"].update(colourMode="none"),
        "drawStyle": lambda dashboard: first(dashboard, "timeseries")["fieldConfig"]["defaults"][
            "custom"].update(drawStyle="curve"),
        "yAxis": lambda dashboard: first(dashboard, "heatmap")["options"].pop("yAxis"),
        "graph": lambda dashboard: first(dashboard, "table").update(type="graph"),
    }
    for name, spoil in faults.items():
        spoil(dashboard := copy.deepcopy(DASHBOARDS["host"]))
        (tmp_path / name).write_text(json.dumps(dashboard))

    run("npm", "ci", "--prefer-offline", cwd=SCHEMA, timeout=600)
    report = run("node", SCHEMA / "validate.js", *FILES.values(), *tmp_path.iterdir(), status=1).stdout
    for path in FILES.values():
        assert f"{path.name}: valid\n" in report, report
    for name in faults:
        assert re.search(rf"^{name}: .*{name}", report, re.MULTILINE), report


@each_dashboard
def test_panels_have_a_known_type_a_unit_and_a_description(name):
    for panel in panels(name):
        config = panel["fieldConfig"]
        overridden = [item["value"] for override in config["overrides"] for item in override["properties"]
                      if item["id"] == "unit"]
        assert panel["type"] in ("stat", "timeseries", "heatmap", "table"), panel["title"]
        assert {config["defaults"]["unit"], *overridden} <= UNITS, panel["title"]
        assert len(panel["description"]) > 40, panel["title"]


@each_dashboard
def test_panels_fill_the_grid_without_overlap(name):
    everything = DASHBOARDS[name]["panels"]
    cells = [cell for box in (panel["gridPos"] for panel in everything) for cell in itertools.product(
        range(box["y"], box["y"] + box["h"]), range(box["x"], box["x"] + box["w"]))]
    assert sorted(cells) == list(itertools.product(range(max(cells)[0] + 1), range(24)))
    assert len({panel["id"] for panel in everything}) == len(everything)


@each_dashboard
def test_every_query_uses_the_data_source_variable(name):
    source, *variables = DASHBOARDS[name]["templating"]["list"]
    assert (source["name"], source["type"], source["query"]) == ("datasource", "datasource", "prometheus")
    for user in [*variables, *panels(name), *(t for panel in panels(name) for t in panel["targets"])]:
        assert user["datasource"] == DATASOURCE, user


@each_dashboard
def test_variables_are_declared_and_matched_as_grafana_writes_them(name):
    """Grafana writes a choice of several as a regular expression, and a single choice as it is."""
    variables = {variable["name"]: variable for variable in DASHBOARDS[name]["templating"]["list"][1:]}
    queries = [variable["query"] for variable in variables.values()]
    for query in queries + [target["expr"] for panel in panels(name) for target in panel["targets"]]:
        assert set(VARIABLE.findall(query)) <= {*variables, "__rate_interval", "__range"}, query
        for operator, used in re.findall(r'(=~?)"\$(\w+)"', query):
            assert (operator == "=~") == variables[used]["multi"], query


@each_dashboard
def test_every_recorded_series_that_is_used_has_a_rule(name):
    recorded = set(re.findall(r"record: (\S+)", RULE_FILES[0].read_text()))
    assert set(re.findall(r"\w+:pmu_\w+:\w+", FILES[name].read_text())) <= recorded


def test_links_to_a_host_set_each_of_its_variables():
    host = DASHBOARDS["host"]
    linked = [panel for panel in panels("fleet") if '"links"' in json.dumps(panel)]
    assert len(linked) == 3
    for panel in linked:
        [url] = re.findall(r'"url": "(.*?)"', json.dumps(panel))
        assert url.startswith(f"/d/{host['uid']}?${{datasource:queryparam}}&")
        for variable in host["templating"]["list"][1:]:
            assert f"&var-{variable['name']}=${{__data.fields.{variable['name']}:percentencode}}" in url
            assert variable["name"] in panel["transformations"][-1]["options"]["indexByName"]


def test_provisioning_agrees_with_the_scrape_config():
    def load(path):
        return yaml.safe_load((ROOT / "contrib" / path).read_text())

    [source] = load("grafana/provisioning/datasources/pmustatd.yaml")["datasources"]
    [provider] = load("grafana/provisioning/dashboards/pmustatd.yaml")["providers"]
    [job] = load("prometheus/prometheus.yml")["scrape_configs"]
    assert (source["type"], source["jsonData"]["timeInterval"]) == ("prometheus", job["scrape_interval"])
    assert provider["options"]["path"] in (ROOT / "docs/fleet.md").read_text()
