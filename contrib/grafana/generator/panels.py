"""Grafana's JSON for the kinds of panel and variable that the dashboards use."""
from dataclasses import dataclass
from typing import Any, Sequence

Json = dict[str, Any]

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
GRID_WIDTH = 24
NOT_MEASURED = "Not measured"
# What tells hosts apart. Where there is no `cluster`, its variable is empty, which matches.
HOST_LABELS = ["instance", "cluster", "job"]

# A category or a precision has the same colour in every panel.
COLOURS = {"retiring": "green", "bad_speculation": "red", "frontend_bound": "purple",
           "backend_bound": "orange", "smt_contention": "blue",
           "double": "blue", "single": "green", "half": "yellow", "mixed": "purple"}


@dataclass(frozen=True)
class Query:
    expr: str
    legend: str  # in a table, the heading of the column of values
    unit: str = ""  # in a table, the unit of that column


def targets(queries: Sequence[Query], instant: bool = False, as_table: bool = False) -> list[Json]:
    return [{"refId": chr(ord("A") + index), "datasource": DATASOURCE, "expr": query.expr,
             "instant": instant, "range": not instant, "format": "table" if as_table else "time_series",
             **({} if as_table else {"legendFormat": query.legend})}
            for index, query in enumerate(queries)]


def override(field: str, **properties: Any) -> Json:
    return {"matcher": {"id": "byName", "options": field},
            "properties": [{"id": name, "value": value} for name, value in properties.items()]}


def panel(kind: str, title: str, description: str, queries: list[Json], options: Json, defaults: Json,
          overrides: Sequence[Json] = ()) -> Json:
    return {"type": kind, "title": title, "description": " ".join(description.split()),
            "datasource": DATASOURCE, "targets": queries, "options": options,
            "fieldConfig": {"defaults": {"noValue": NOT_MEASURED, **defaults}, "overrides": list(overrides)}}


def stat(title: str, description: str, expr: str, unit: str, decimals: int = 2) -> Json:
    """An instant query, since the last point of a range may be long out of date."""
    options = {"reduceOptions": {"calcs": ["last"], "values": False}, "colorMode": "none",
               "graphMode": "none", "justifyMode": "auto", "orientation": "auto", "textMode": "value",
               "percentChangeColorMode": "standard", "showPercentChange": False, "wideLayout": True}
    return panel("stat", title, description, targets([Query(expr, title)], instant=True), options,
                 {"unit": unit, "decimals": decimals})


def timeseries(title: str, description: str, queries: Sequence[Query], unit: str, stacked: bool = False,
               maximum: float | None = None) -> Json:
    options = {"legend": {"calcs": [], "displayMode": "list", "placement": "bottom", "showLegend": True},
               "tooltip": {"mode": "multi", "sort": "desc"}}
    custom = {"drawStyle": "line", "lineWidth": 1, "fillOpacity": 70 if stacked else 0, "showPoints": "never",
              "spanNulls": False, "stacking": {"mode": "normal" if stacked else "none", "group": "A"}}
    defaults = {"unit": unit, "min": 0, "color": {"mode": "palette-classic"}, "custom": custom,
                **({} if maximum is None else {"max": maximum})}
    coloured = queries[0].legend in ("{{category}}", "{{precision}}")
    overrides = [override(name, color={"mode": "fixed", "fixedColor": colour})
                 for name, colour in COLOURS.items() if coloured]
    return panel("timeseries", title, description, targets(queries), options, defaults, overrides)


def heatmap(title: str, description: str, query: Query, quantity: str) -> Json:
    """One row for each series."""
    options = {"calculate": False, "cellGap": 1, "cellValues": {"unit": "none", "decimals": 2},
               "color": {"mode": "scheme", "scheme": "Viridis", "steps": 64, "min": 0, "reverse": False,
                         "exponent": 0.5, "fill": "green"},
               "exemplars": {"color": "red"}, "legend": {"show": True}, "showValue": "never",
               "rowsFrame": {"layout": "unknown", "value": quantity}, "tooltip": {"mode": "single"},
               "yAxis": {"axisPlacement": "left", "reverse": True}}
    return {**panel("heatmap", title, description, targets([query]), options, {"unit": "none"}),
            "maxDataPoints": 120}


def table(title: str, description: str, labels: Sequence[str], queries: Sequence[Query],
          descending: bool = True, empty: str = NOT_MEASURED) -> Json:
    """A column for each label, then one for each query that has a heading. Hosts link to their own view."""
    values = ["Value"] if len(queries) == 1 else [f"Value #{target['refId']}" for target in targets(queries)]
    shown = {value: query for value, query in zip(values, queries) if query.legend}
    organize = {"excludeByName": {name: True for name in ["Time", *values] if name not in shown},
                "indexByName": {name: index for index, name in enumerate([*labels, *shown])},
                "renameByName": {value: query.legend for value, query in shown.items()}}
    overrides = [override(query.legend, unit=query.unit) for query in shown.values()]
    if "instance" in labels:
        host = "".join(f"&var-{name}=${{__data.fields.{name}:percentencode}}" for name in HOST_LABELS)
        url = "/d/pmustatd-host?${datasource:queryparam}" + host + "&${__url_time_range}"
        overrides.append(override("instance", links=[{"title": "Open this host", "url": url}]))
    # The table's own text for "no value" would otherwise fill each empty cell.
    overrides += [override(label, noValue="-") for label in labels if label in ("core_type", "cluster")]
    options = {"frameIndex": 0, "showHeader": True, "cellHeight": "sm",
               "sortBy": [{"displayName": queries[0].legend or labels[0], "desc": descending}]}
    defaults = {"unit": "none", "noValue": empty,
                "custom": {"align": "auto", "cellOptions": {"type": "auto"}, "inspect": False}}
    merge = [{"id": "merge", "options": {}}] if len(queries) > 1 else []
    return {**panel("table", title, description, targets(queries, instant=True, as_table=True), options,
                    defaults, overrides),
            "transformations": [*merge, {"id": "organize", "options": organize}]}


def variable(name: str, label: str, selector: str, multi: bool = False, include_all: bool = False,
             all_value: str = "") -> Json:
    """The values of the label `name` among the series of `selector`."""
    result: Json = {"type": "query", "name": name, "label": label, "datasource": DATASOURCE,
                    "query": f"label_values({selector}, {name})", "refresh": 2, "sort": 1, "multi": multi,
                    "includeAll": include_all}
    if all_value:
        result["allValue"] = all_value
    return {**result, "current": {"text": ["All"], "value": ["$__all"]}} if include_all else result


def lay_out(rows: Sequence[str | tuple[int, Sequence[Json]]]) -> list[Json]:
    """Each row is a heading, or a height and the panels that share the width."""
    placed: list[Json] = []
    y = 0
    for row in rows:
        heading: Json = {"type": "row", "title": row, "collapsed": False, "panels": []}
        height, panels = (1, [heading]) if isinstance(row, str) else row
        width = GRID_WIDTH // len(panels)
        for index, content in enumerate(panels):
            position = {"x": index * width, "y": y, "w": width, "h": height}
            placed.append({"id": len(placed) + 1, "gridPos": position, **content})
        y += height
    return placed


def dashboard(name: str, description: str, variables: Sequence[Json],
              rows: Sequence[str | tuple[int, Sequence[Json]]], share_variables: bool = True) -> Json:
    source = {"type": "datasource", "name": "datasource", "label": "Data source", "query": "prometheus"}
    link = {"type": "dashboards", "title": "pmustatd", "tags": ["pmustatd"], "asDropdown": False,
            "icon": "dashboard", "includeVars": share_variables, "keepTime": True, "targetBlank": False,
            "tooltip": ""}
    return {"uid": f"pmustatd-{name.lower()}", "title": f"pmustatd / {name}", "description": description,
            "tags": ["pmustatd"], "schemaVersion": 39, "graphTooltip": 1, "refresh": "1m",
            "time": {"from": "now-3h", "to": "now"}, "links": [link],
            "templating": {"list": [source, *variables]}, "panels": lay_out(rows)}
