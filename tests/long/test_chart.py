"""The Helm chart, as Helm renders it and as a real API server judges it."""
import json
import re

import pytest
import yaml

from harness import ROOT, pmustatd
from harness.dashboards import RULE_FILES
from harness.kubernetes import CHART, api_server, client, helm, render

OPERATOR = {"podMonitor": {"enabled": True, "labels": {"release": "1"}},
            "prometheusRule": {"enabled": True, "labels": {"release": "1"}}}
EVERYTHING = {
    **OPERATOR, "sysAdmin": True, "hostNetwork": True, "hostPID": True, "port": 9999, "webConfigSecret": "web",
    "controlSocketHostPath": "/run/pmustatd", "imagePullSecrets": [{"name": "pull"}], "imagePullPolicy": "Never",
    "podLabels": {"team": "007", "app.kubernetes.io/name": "other"}, "podAnnotations": {"note": 'a: "b"\n# c'},
    "priorityClassName": "system-node-critical", "extraArgs": ["--log.level=debug"],
    "extraVolumes": [{"name": "catalogs", "configMap": {"name": "catalogs"}}],
    "extraVolumeMounts": [{"name": "catalogs", "mountPath": "/catalogs"}],
    "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
        {"matchExpressions": [{"key": "metal", "operator": "Exists"}]}]}}},
}
NOTHING = {"config": None, "networkPolicy": {"enabled": False}, "resources": None, "tolerations": None,
           "nodeSelector": None, "podLabels": None}


def record(**fields):
    return {"type": "object", "properties": fields}


def list_of(schema):
    return {"type": "array", "items": schema}


def operator_kinds():
    """Our own definitions of the operator's two kinds, with just the fields of its API that the chart uses."""
    text, texts = {"type": "string"}, {"type": "object", "additionalProperties": {"type": "string"}}
    relabeling = record(action=text, regex=text, targetLabel=text, sourceLabels=list_of(text))
    rule = record(record=text, alert=text, expr=text, labels=texts, annotations=texts, **{"for": text})
    specs = {"PodMonitor": record(selector=record(matchLabels=texts), podMetricsEndpoints=list_of(
                 record(port=text, interval=text, relabelings=list_of(relabeling)))),
             "PrometheusRule": record(groups=list_of(record(name=text, interval=text, rules=list_of(rule))))}
    return [{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
             "metadata": {"name": f"{kind.lower()}s.monitoring.coreos.com"},
             "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
                      "names": {"kind": kind, "plural": f"{kind.lower()}s"},
                      "versions": [{"name": "v1", "served": True, "storage": True,
                                    "schema": {"openAPIV3Schema": record(spec=spec)}}]}}
            for kind, spec in specs.items()]


@pytest.fixture(scope="module")
def cluster():
    with api_server() as config:
        client("kubectl", "create", "-f", "-", input=yaml.safe_dump_all(operator_kinds()), config=config)
        client("kubectl", "wait", "--for=condition=established", "--timeout=100s", "crd", "--all", config=config)
        client("kubectl", "create", "namespace", "monitoring", config=config)
        yield config


def validate(cluster, objects, **options):
    return client("kubectl", "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-",
                  input=yaml.safe_dump_all(objects.values()), config=cluster, **options)


@pytest.mark.parametrize("values, kinds", [
    ({}, {"DaemonSet", "ConfigMap", "NetworkPolicy"}), (NOTHING, {"DaemonSet", "ConfigMap"}),
    (EVERYTHING, {"DaemonSet", "ConfigMap", "NetworkPolicy", "PodMonitor", "PrometheusRule"}),
], ids=["defaults", "nothing", "everything"])
def test_the_api_server_accepts_it_and_the_daemon_its_config(cluster, tmp_path, values, kinds):
    objects = render(**values)
    assert set(objects) == kinds
    assert validate(cluster, objects).stdout.count("created (server dry run)") == len(kinds)
    (tmp_path / "config").write_text(objects["ConfigMap"]["data"]["pmustatd.yaml"])
    pmustatd("check", "--cpu", "sapphirerapids", "--config.file", tmp_path / "config")


@pytest.mark.parametrize("kind", ["DaemonSet", "PodMonitor"])
def test_the_api_server_refuses_a_misspelt_field(cluster, kind):
    objects = render(**OPERATOR)
    objects[kind]["spec"]["selectr"] = {}
    assert "selectr" in validate(cluster, objects, status=1).stderr


def test_an_upgrade_of_the_config_restarts_no_pod(cluster):
    def installed(verb, **values):
        helm(verb, "counters", CHART, "--namespace", "monitoring", values={**OPERATOR, **values}, config=cluster)
        found = client("kubectl", "get", "--namespace=monitoring", "--output=json", "daemonset/counters-pmustatd",
                       "configmap/counters-pmustatd", config=cluster)
        daemon_set, config_map = json.loads(found.stdout)["items"]
        return daemon_set["metadata"]["generation"], yaml.safe_load(config_map["data"]["pmustatd.yaml"])["aggregate"]

    assert installed("install") == (1, "numa")
    assert installed("upgrade", config={"aggregate": "host"}) == (1, "host")
    assert installed("upgrade", sysAdmin=True) == (2, "numa")


def test_a_package_of_it_holds_the_shipped_rules_and_alerts(tmp_path):
    client("helm", "package", CHART, "--destination", tmp_path)
    [package] = tmp_path.iterdir()
    text = helm("template", package, "--show-only", "templates/prometheusrule.yaml", values=OPERATOR).stdout
    assert yaml.safe_load(text)["spec"]["groups"] == [
        group for path in RULE_FILES for group in yaml.safe_load(path.read_text())["groups"]]


def test_the_selectors_find_the_pods_whatever_their_labels():
    objects = render(**EVERYTHING)
    metadata = objects["DaemonSet"]["spec"]["template"]["metadata"]
    for kind, field in [("DaemonSet", "selector"), ("PodMonitor", "selector"), ("NetworkPolicy", "podSelector")]:
        assert {**objects[kind]["spec"][field]["matchLabels"], "team": "007"} == metadata["labels"]
    assert metadata["annotations"] == EVERYTHING["podAnnotations"]


def test_prometheus_takes_the_pod_monitors_labels_and_finds_the_node(start_daemon, start_prometheus):
    [endpoint] = render(**OPERATOR)["PodMonitor"]["spec"]["podMetricsEndpoints"]
    steps = [{re.sub("[A-Z]", lambda match: "_" + match[0].lower(), key): value for key, value in step.items()}
             for step in endpoint["relabelings"]]
    labels = {"__meta_kubernetes_pod_node_name": "node-1", "namespace": "monitoring", "pod": "pmustatd-x",
              "container": "pmustatd", "endpoint": "metrics"}
    prometheus = start_prometheus(job={"relabel_configs": steps, "static_configs": [
        {"targets": [f"127.0.0.1:{start_daemon().port}"], "labels": labels}]})
    assert prometheus.wait_for_result("up + 0 == 1") == [
        ({"job": "pmustatd", "instance": "node-1", "node": "node-1"}, 1)]


def test_without_cgroups_it_has_neither_bpf_nor_the_pods_names():
    spec = render(config={"cgroups": None})["DaemonSet"]["spec"]["template"]["spec"]
    assert spec["containers"][0]["securityContext"]["capabilities"] == {
        "drop": ["ALL"], "add": ["PERFMON", "SETUID", "SETGID"]}
    assert [volume["hostPath"]["path"] for volume in spec["volumes"] if "hostPath" in volume] == ["/sys/fs/cgroup"]


def test_no_peers_means_nobody():
    assert "ingress" not in render(networkPolicy={"from": []})["NetworkPolicy"]["spec"]


@pytest.mark.parametrize("values, complaint", [
    ({"image": ""}, "build-image"), ({"sysadmin": True}, "sysadmin"), ({"sysAdmin": "false"}, "sysAdmin"),
    ({"podMonitor": {"enable": True}}, "enable"), ({"config": {"listen": [":1"]}}, "set port"),
    ({"config": "presets: [ipc]"}, "config"), ({"port": 80}, "port"),
    ({"controlSocketHostPath": "run"}, "controlSocket"),
    ({"podMonitor": {"enabled": True, "endpoint": {"relabelings": []}}}, "set podMonitor.relabelings"),
], ids=str)
def test_a_wrong_value_is_named(values, complaint):
    assert complaint in helm("template", CHART, values=values, status=1).stderr


def test_the_manual_has_every_value():
    text = (ROOT / "docs/kubernetes.md").read_text()
    assert [key for key in yaml.safe_load((CHART / "values.yaml").read_text()) if f"`{key}" not in text] == []
