"""A real Prometheus at its default interval of 60 s, with the operator's labels, scrapes a lab guest."""
import contextlib
import time

import pytest

from harness import Lab, Prometheus, wait_for
from harness.dashboards import RULE_FILES, fill, panels
from harness.truth import true_flops

JOB = "monitoring/cpus"
CONFIG = "{presets: [ipc, flops, topdown, topdown2, bottleneck], aggregate: socket}"
# What takes uncore events, or a preset that is not asked for.
WITHOUT_DATA = {"Power", "Memory bandwidth", "FLOPS per watt", "Arithmetic intensity", "Clock", "Busy"}


def test_rules_panels_and_the_alert_of_a_dead_daemon():
    lab = Lab("spr", cpus=2)
    labels = {"instance": "node-1", "cluster": "east", "node": "node-1", "namespace": "monitoring", "pod": "p-1"}

    with contextlib.ExitStack() as stack:
        port = stack.enter_context(lab.serve(CONFIG))
        job = {"job_name": JOB, "static_configs": [{"targets": [f"127.0.0.1:{port}"], "labels": labels}]}
        with Prometheus(rule_files=RULE_FILES, interval="60s", job=job) as prometheus:
            wait_for(lambda: prometheus.query("instance:pmu_ipc:ratio_rate1m"), "the rules", timeout=600, interval=2)
            wait_for(lambda: prometheus.query("job_category:pmu_topdown:ratio_rate1m"), "the last of the rules")
            [(_, flops)] = prometheus.query("sum(instance_precision:pmu_flops:rate1m)")
            assert flops == pytest.approx(sum(sum(true_flops(cpu).values()) for cpu in lab.truth["cpus"]), rel=0.03)

            now = time.time()
            for dashboard in ("fleet", "host"):
                for panel in panels(dashboard):
                    for target in panel["targets"]:
                        query = fill(target["expr"], job=JOB, microarchitecture=".*", **labels)
                        rows = prometheus.api("query_range", query=query, start=now - 300, end=now, step=15)["result"]
                        assert rows or dashboard != "host" or panel["title"] in WITHOUT_DATA, panel["title"]
            assert prometheus.query("ALERTS") == []

            stack.close()
            wait_for(lambda: prometheus.query('ALERTS{alertname="PmustatdDown"}'), "the alert", timeout=300, interval=2)
            rules = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
            assert [rule["name"] for rule in rules if rule["health"] == "err"] == []
