"""Each alert fires for the host that it should, and stays quiet for the one beside it."""
import json
import re

import pytest
import yaml

from harness import run
from harness.dashboards import PROMETHEUS, RULE_FILES

RULES = {rule["alert"]: rule for rule in yaml.safe_load(RULE_FILES[1].read_text())["groups"][0]["rules"]}
MINUTES = 480  # a sample every 30 s


def series(name, host, values, **labels):
    pairs = ", ".join(f'{key}="{value}"' for key, value in {"job": "pmustatd", "instance": host, **labels}.items())
    return {"series": f"{name}{{{pairs}}}", "values": values}


def level(value, minutes=MINUTES):
    return f"{value}+0x{2 * minutes}"


def rising(*phases):
    """A counter. Each phase is a rate per second, and its minutes."""
    total, parts = 0, []
    for rate, minutes in phases:
        parts.append(f"{total:.0f}+{30 * rate:g}x{2 * minutes - 1}".replace("e+", "e"))
        total += 60 * minutes * rate
    return " ".join(parts)


def host(name, *phases, model="m"):
    """Each phase is cycles per second, an IPC, and its minutes."""
    return [series("up", name, level(1)),
            series("pmu_cpu_info", name, level(1), microarchitecture="icelakex", model_name=model),
            series("pmu_metric_available", name, level(1), metric="ipc", reason="ok"),
            series("pmu_cycles_total", name, rising(*((cycles, minutes) for cycles, _, minutes in phases))),
            series("pmu_instructions_total", name,
                   rising(*((cycles * ipc, minutes) for cycles, ipc, minutes in phases)))]


def lost(name, reason, before={}, after={}, ended=" stale"):
    """FLOPS is measured for 20 minutes. `before` and `after` are target labels."""
    target = [series("up", name, level(1, 20) + " stale", **before), series("up", name, "_x41 " + level(1), **after)]
    return [series("pmu_metric_available", name, level(1, 20) + ended, metric="flops", reason="ok", **before),
            series("pmu_metric_available", name, "_x41 " + level(0), metric="flops", reason=reason, **after),
            *(target if before != after else [series("up", name, level(1), **before)])]


def never_had(name, **labels):
    return [series("pmu_metric_available", name, level(0), metric="flops", reason="no_pmu", **labels),
            series("up", name, level(1), **labels)]


def target(name, job, minutes_up, is_ours=True, **labels):
    up = f"{level(1, minutes_up)} " if minutes_up else ""
    info = [series("pmu_cpu_info", name, up + "stale", job=job, **labels)] if is_ours and minutes_up else []
    return [series("up", name, up + level(0), job=job, **labels), *info]


def relabelled(inputs, minute):
    """The same series, but a rollout changes their `pod` at that minute."""
    def samples(text):
        for start, step, count in re.findall(r"(\S+)\+(\S+)x(\d+)", text):
            yield from (f"{float(start) + index * float(step):.0f}" for index in range(int(count) + 1))

    for each in inputs:
        values, name = list(samples(each["values"])), each["series"][:-1]
        yield {"series": name + ', pod="old"}', "values": " ".join([*values[:2 * minute], "stale"])}
        yield {"series": name + ', pod="new"}', "values": " ".join([f"_x{2 * minute}", *values[2 * minute:]])}


def coverage(name, share, group="flops"):
    return [series("pmu_group_running_seconds_total", name, rising((share, MINUTES)), group=group)]


def estimate(name, error, flops, metric="flops"):
    return [series("pmu_cpu_info", name, level(1), microarchitecture="icelakex", model_name="m"),
            series("pmu_metric_available", name, level(1), metric="flops", reason="ok"),
            series("pmu_estimate_error_ratio", name, level(error), metric=metric),
            series("pmu_flops_per_second", name, level(flops), precision="double"),
            series("pmu_flops_total", name, rising((flops, MINUTES)), precision="double")]


def own_event(name, error, rate):
    return [*coverage(name, 0.01, "mine"), series("pmu_event_estimate_error_ratio", name, level(error), event="e"),
            series("pmu_events_total", name, rising((rate, MINUTES)), event="e")]


# Healthy hosts, with a group that gets 1% of the time.
STEADY = [*coverage("steady", 0.01), *estimate("steady", 0.01, 1e9),
          *coverage("integers", 0.01), *estimate("integers", 3, 10),
          *coverage("asleep", 0.01), *host("asleep", (1e6, 0.3, 60)),
          *own_event("own", 0.01, 1e8), *own_event("rare", 0.8, 10)]

# The minute at which only the host `bad` alerts, and the series.
CASES = {
    "PmustatdDown": (20, [series("up", "bad", level(0)), series("up", "good", level(1)),
                          series("up", "restarted", "1+0x35 0+0x4 1+0x9")]),
    "PmustatdDown, as the operator names the job": (20, target("bad", "monitoring/pmustatd", 0)),
    "PmustatdDown, for hours, in a job of any name with other exporters": (150, [
        *target("bad", "pods", 3), *target("good", "pods", 200), *target("nginx", "pods", 3, is_ours=False),
        *target("redis", "pods", 0, is_ours=False), *target("node", "other", 3, is_ours=False)]),
    "PmustatdDown, from the start, in a job of its own": (20, [*target("bad", "cpus", 0), *target("good", "cpus", 60)]),
    "PmustatdMetricLost": (40, [*lost("bad", "not_scheduled"), *lost("lent", "paused"), *lost("polite", "yielded"),
                                *never_had("vm")]),
    "PmustatdMetricLost, with timestamps": (40, [*lost("bad", "not_scheduled", ended=""),
                                                 *lost("lent", "paused", ended="")]),
    "PmustatdMetricLost, after a rollout": (40, [
        *lost("bad", "not_permitted", {"pod": "old"}, {"pod": "new"}),
        *lost("lent", "paused", {"pod": "old"}, {"pod": "new"}),
        # Hosts that share a name, in clusters that are told apart by `cluster` and by another label.
        *lost("twin", "paused", {"cluster": "a", "pod": "old"}, {"cluster": "a", "pod": "new"}),
        *never_had("twin", cluster="b"),
        *lost("namesake", "paused", {"site": "a"}, {"site": "a"}), *never_had("namesake", site="b")]),
    "PmustatdMetricLost, after a rollout that changed the address": (40, [
        *lost("bad", "not_permitted", {"node": "n1", "instance": "old"}, {"node": "n1"}), *never_had("vm", node="n2")]),
    "PmustatdPausedTooLong": (370, [series("pmustatd_paused", "bad", level(1)),
                                    series("pmustatd_paused", "lately", level(0, 100) + " " + level(1))]),
    "PmustatdLowCoverage": (30, [*coverage("bad", 0.05), *coverage("good", 0.25), *STEADY]),
    "PmustatdLowCoverage, with a high error": (30, [*coverage("bad", 0.05), *estimate("bad", 0.2, 1e9), *STEADY]),
    "PmustatdLowCoverage, with a high error of one precision": (30, [
        *coverage("bad", 0.05), *estimate("bad", 0.2, 1e9, "flops_double")]),
    "PmustatdLowCoverage, with a high error of an event": (30, [*own_event("bad", 0.3, 1e8), *STEADY]),
    "PmustatdLowCoverage, when starved": (30, [
        *coverage("bad", 0, "mine"), *estimate("bad", 0.01, 1e9), *STEADY,
        series("pmu_event_available", "bad", level(0), event="e", reason="not_scheduled"),
        *coverage("polite", 0), series("pmu_metric_available", "polite", level(0), metric="flops", reason="yielded")]),
    "PmustatdHighEstimateError": (30, [*estimate("bad", 0.2, 1e9), *estimate("good", 0.02, 1e9),
                                       *estimate("no-arithmetic", 0.5, 1e3), *STEADY]),
    "PmustatdHighEstimateError, of one precision": (30, [
        *estimate("bad", 0.2, 1e9, "flops_double"), *estimate("good", 0.02, 1e9, "flops_double"),
        *estimate("no-arithmetic", 0.5, 1e3, "flops_double")]),
    "PmustatdReloadFailed": (10, [series("pmustatd_config_last_reload_successful", name, level(value))
                                  for name, value in [("bad", 0), ("good", 1)]]),
    "PmustatdIpcBelowOwnPast": (470, [*host("bad", (4e9, 2, 420), (4e9, 0.6, 60)),
                                      *host("good", (4e9, 2, 420), (4e9, 1.5, 60)),
                                      *host("gone-idle", (4e9, 2, 420), (1e8, 0.3, 60)),
                                      *host("always-low", (4e9, 0.3, 480))]),
    "PmustatdIpcBelowOwnPast, after a rollout": (470, [*relabelled(
        host("bad", (4e9, 2, 420), (4e9, 0.6, 60)) + host("good", (4e9, 2, 420), (4e9, 1.5, 60)), 415)]),
    "PmustatdIpcBelowPeers": (45, [*host("bad", (4e9, 0.6, 60)), *host("idle", (1e8, 0.3, 60)),
                                   *host("other-cpu", (4e9, 0.3, 60), model="other"),
                                   *(each for name in "abc" for each in host(name, (4e9, 2, 60)))]),
}


def test_every_alert_has_a_case():
    assert set(RULES) <= set(CASES)


@pytest.mark.parametrize("case", CASES)
def test_an_alert_fires_and_stays_quiet(tmp_path, case):
    alert, (minute, inputs) = case.split(",")[0], CASES[case]
    firing = f'count by (instance) (ALERTS{{alertname="{alert}", alertstate="firing"}})'
    checks = [{"expr": firing, "eval_time": "2m", "exp_samples": []},
              {"expr": firing, "eval_time": f"{minute}m", "exp_samples": [{"labels": '{instance="bad"}', "value": 1}]}]
    (tmp_path / "suite.yml").write_text(json.dumps({
        "rule_files": [str(path) for path in RULE_FILES], "evaluation_interval": "1m",
        "tests": [{"interval": "30s", "input_series": inputs, "promql_expr_test": checks}]}))
    run("promtool", "test", "rules", tmp_path / "suite.yml")
    assert RULES[alert]["annotations"]["action"] and alert in (PROMETHEUS.parents[1] / "docs/fleet.md").read_text()


def test_a_rate_across_a_gap_is_absent():
    run("promtool", "test", "rules", PROMETHEUS / "tests/gaps.yml")
