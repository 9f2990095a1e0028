"""A real kubelet runs our image, as the chart's DaemonSet has it."""
import json
import re

import pytest
import yaml

from harness import Lab
from harness.dashboards import fill, find_panel, panels
from harness.kubernetes import daemon_pod, node_images, pod
from harness.model_fleet import input_series
from harness.privileges import NOBODY
from harness.schedulers import run_on_kubelet
from harness.web import HASH
from host.test_dashboard_values import check, expression_test

CAPABILITIES = {"SETGID": 6, "SETUID": 7, "SYS_ADMIN": 21, "PERFMON": 38, "BPF": 39}
# Each class of QoS has a namespace, the lab's program that it runs, and its resources. Each works in bursts of
# 12 ms, which is too long for the Burstable pod's limit.
WORKLOADS = {"Guaranteed": ("shop", 1, {"limits": {"cpu": "500m", "memory": "32Mi"}}),
             "Burstable": ("shop", 2, {"requests": {"cpu": "10m"}, "limits": {"cpu": "50m"}}),
             "BestEffort": ("batch-jobs", 3, {})}
NODES = {"systemd": Lab(cpus=2), "cgroupfs": Lab(cpus=2, kernel="6.12")}

FUNCTIONS = """
    # publish POD FILE: changes its config as the kubelet does for a ConfigMap.
    publish() {
        mkdir -p /run/$1/config/..$2
        cp $2 /run/$1/config/..$2/pmustatd.yaml
        ln -sfn ..$2 /run/$1/config/..data
        [ -L /run/$1/config/pmustatd.yaml ] || ln -s ..data/pmustatd.yaml /run/$1/config/
    }
    http_pid_of() { pgrep -P "$(pid_of $1)"; }
    serves() { ask $1 /metrics | grep -q "$2"; }
"""


def workload_pod(qos):
    namespace, program, resources = WORKLOADS[qos]
    container = {"name": "app", "image": "localhost/load:1", "resources": resources,
                 "command": ["/load", str(program), "10000", "12000", "400000"]}
    return pod(namespace, qos.lower(), {"hostNetwork": True, "containers": [container]})


def process_status(seen, record):
    return {key: value.split() for key, value in re.findall(r"^(\w+):(.*)", seen.output(record), re.MULTILINE)}


def capabilities(status, kind="CapPrm"):
    mask = int(status[kind][0], 16)
    names = {bit: name for name, bit in CAPABILITIES.items()}
    return {names.get(bit, bit) for bit in range(64) if mask >> bit & 1}


def reasons(metrics):
    return {metric: metrics.reason(metric) for metric in metrics.label_values("pmu_metric_available", "metric")}


@pytest.fixture(scope="module", params=NODES)
def node(request):
    """The chart's defaults. The Guaranteed pod is there before the daemon, and the others come after it."""
    daemon, config = daemon_pod("daemon")
    files = {"daemon.json": json.dumps(daemon), "first": config,
             "second": yaml.safe_dump({**yaml.safe_load(config), "aggregate": "cpu"}),
             **{f"{qos}.json": json.dumps(workload_pod(qos)) for qos in WORKLOADS}, **node_images()}
    return NODES[request.param], run_on_kubelet(NODES[request.param], request.param, FUNCTIONS + """
    echo 2 >/proc/sys/kernel/perf_event_paranoid
    start_pods Guaranteed.json
    wait_until pid_of guaranteed
    publish daemon first
    start_pods daemon.json
    wait_until ask daemon /-/ready
    start_pods Burstable.json BestEffort.json
    wait_until serves daemon 'pod="burstable-pmulab"'
    wait_until serves daemon 'pod="besteffort-pmulab"'
    sleep 3
    record before ask daemon /metrics
    sleep 10
    record after ask daemon /metrics

    record counting cat /proc/$(pid_of daemon)/status
    record http cat /proc/$(http_pid_of daemon)/status
    record counting-fds ls -l /proc/$(pid_of daemon)/fd
    record http-fds ls -l /proc/$(http_pid_of daemon)/fd
    record tcp cat /proc/$(pid_of daemon)/net/tcp /proc/$(pid_of daemon)/net/tcp6
    record mounts cat /proc/$(pid_of daemon)/mounts

    publish daemon second
    wait_until serves daemon 'pmu_cycles_total{cpu='
    record reloaded ask daemon /metrics
    record reload inside daemon pmustatd reload
    record pause inside daemon pmustatd pause -- pmustatd --version
    record doctor inside daemon pmustatd doctor

    record probes ask_kubelet /metrics/probes
    record pods ask_kubelet /pods
    hung=$(http_pid_of daemon)
    kill -STOP $hung
    wait_until test ! -e /proc/$hung
    wait_until serves daemon '^pmustatd_http_process_restarts_total 1'
    record replacement cat /proc/$(http_pid_of daemon)/status
    """, files)


def pod_states(seen):
    return {item["metadata"]["name"]: item["status"] for item in json.loads(seen.output("pods"))["items"]}


@pytest.mark.parametrize("qos", WORKLOADS)
def test_a_pod_is_served_with_its_namespace_its_name_and_its_own_counts(node, qos):
    lab, seen = node
    namespace, program, _ = WORKLOADS[qos]
    name, before, after = f"{qos.lower()}-pmulab", seen.scrape("before"), seen.scrape("after")
    assert pod_states(seen)[name]["qosClass"] == qos
    labels = after.one("pmu_cgroup_info", pod=name).labels
    assert labels == {"cgroup": labels["cgroup"], "kind": "kubernetes", "namespace": namespace, "pod": name,
                      "pod_uid": workload_pod(qos)["metadata"]["uid"]}

    def rise(family):
        return after.increase(before, family, cgroup=labels["cgroup"])

    # The programs' IPCs are 2.5, 0.5 and 1.7. A part of each switch counts at the rates of the task before.
    assert rise("pmu_cgroup_instructions_total") / rise("pmu_cgroup_cycles_total") == pytest.approx(
        lab.truth_of_program(program)["cpus"][0]["ipc"], rel=0.05)


def test_the_default_config_measures_everything_and_names_the_nodes_services(node):
    after = node[1].scrape("after")
    assert set(reasons(after).values()) == {"ok"}
    assert {"ipc", "flops", "topdown", "cgroups", "cgroups_ipc", "cgroups_flops", "cgroups_topdown",
            "cgroups_cache"} <= set(reasons(after))
    assert {"kubelet.service", "containerd.service"} <= after.label_values("pmu_cgroup_info", "unit", kind="systemd")


def test_the_workloads_dashboard_shows_these_pods(node, tmp_path):
    """The rules want minutes, so each counter is carried on at the rate that it had between the two scrapes."""
    lab, seen = node
    before, after = seen.scrape("before"), seen.scrape("after")
    served = [("up", {}, 1)] + [
        (one.name, {key: text.replace("\\", "\\\\") for key, text in one.labels.items()},
         after.rate(before, one.name, **one.labels) if one.name.endswith("_total") else one.value)
        for one in after.samples if before.select(one.name, **one.labels)]

    def query(target):
        return fill(target["expr"], job="model", instance=".*", kind="kubernetes", workload_namespace="shop|batch-jobs",
                    __range="150s")

    def column(title, index, form, expected):
        shown = query(find_panel("workloads", title)["targets"][index])
        return expression_test(form.format(shown), ["workload"], expected)

    guaranteed, burstable, best_effort = (f"{WORKLOADS[qos][0]}/{qos.lower()}-pmulab" for qos in WORKLOADS)
    check(tmp_path, [
        column("IPC by workload", 0, "round({}, 0.5)", {guaranteed: 2.5, burstable: 0.5, best_effort: 1.5}),
        column("Who wastes an allocation", 1, "round({}, 0.05)", {guaranteed: 0.5, burstable: 0.05}),
        column("Who wastes an allocation", 0, "topk(1, {}) > bool 0", {guaranteed: 1}),
        column("Throttled by its own limit", 0, "({}) > bool 0", {burstable: 1}),
        *(expression_test(f"group({query(target)})", [], 1) for panel in panels("workloads")
          for target in panel["targets"]),
    ], input_series(30, 360, hosts={"node": served}))


def test_the_kubelets_probes_pass(node):
    _, seen = node
    [state] = pod_states(seen)["daemon-pmulab"]["containerStatuses"]
    assert (state["ready"], state["restartCount"]) == (True, 0)
    assert set(re.findall(r'^prober_probe_total.*probe_type="(\w+)",result="successful"', seen.output("probes"),
                          re.MULTILINE)) == {"Startup", "Readiness", "Liveness"}


def test_a_new_config_is_reloaded_and_the_totals_go_on(node):
    _, seen = node
    after, reloaded = seen.scrape("after"), seen.scrape("reloaded")
    assert reloaded.label_values("pmu_cycles_total", "cpu") == {"0", "1"}
    assert reloaded.value("process_start_time_seconds") == after.value("process_start_time_seconds")
    assert reloaded.total("pmu_cgroup_cycles_total") > after.total("pmu_cgroup_cycles_total")


def test_the_control_socket_and_doctor_work_in_the_container(node):
    _, seen = node
    seen.output("reload")
    assert seen.log.count("reloaded the config") == 2
    assert seen.output("pause").startswith("pmustatd ")
    assert "holds a pause" in seen.log
    assert "No problems" in seen.output("doctor")
    assert "only jobs in this pid namespace" in seen.output("doctor")


@pytest.mark.parametrize("record", ["http", "replacement"])
def test_the_http_process_has_no_privilege(node, record):
    counting, http = (process_status(node[1], name) for name in ("counting", record))
    assert capabilities(counting) == {"PERFMON", "BPF", "SETUID", "SETGID"}
    assert (http["Uid"], http["Gid"], http["Groups"]) == ([str(NOBODY)] * 4, [str(NOBODY)] * 4, [])
    assert [capabilities(http, kind) for kind in ("CapPrm", "CapEff", "CapInh", "CapAmb")] == [set()] * 4
    assert http["NoNewPrivs"] == ["1"]
    # The runtime's filter, and for the HTTP process its own too.
    assert (counting["Seccomp_filters"], http["Seccomp_filters"]) == (["1"], ["2"])


def test_only_the_http_process_has_the_port_and_it_has_no_counter(node):
    _, seen = node
    counting, http = seen.output("counting-fds"), seen.output("http-fds")
    [listener] = [f"socket:[{words[9]}]" for words in map(str.split, seen.output("tcp").splitlines())
                  if words[3:4] == ["0A"]]
    assert listener in http and listener not in counting
    for kind in ("perf_event", "bpf", "/sys/fs/cgroup"):
        assert kind in counting and kind not in http


def test_the_container_can_write_nothing_of_the_nodes(node):
    modes = {words[1]: words[3][:2] for words in map(str.split, node[1].output("mounts").splitlines())}
    assert {modes[path] for path in ("/", "/sys", "/sys/fs/cgroup", "/var/log/containers", "/etc/pmustatd")} == {"ro"}


@pytest.fixture(scope="module")
def variants():
    """Other values than the defaults, and the defaults less one capability each."""
    small = {"config": {"presets": ["ipc"], "cgroups": {"presets": ["ipc"]}}}
    pods = {name: daemon_pod(name, **small) for name in ("plain", "perfmon", "bpf", "setuid", "setgid")}
    for name in pods.keys() - {"plain"}:
        pods[name][0]["spec"]["containers"][0]["securityContext"]["capabilities"]["add"].remove(name.upper())
    pods["admin"] = daemon_pod("admin", **small, sysAdmin=True, hostPID=True, hostNetwork=True, port=10999,
                               webConfigSecret="web", controlSocketHostPath="/run/pmustatd")
    files = {"config": pods["plain"][1], **{f"{name}.json": json.dumps(pods[name][0]) for name in pods},
             "web.yaml": json.dumps({"basic_auth_users": {"prometheus": HASH}})}
    return run_on_kubelet(Lab(cpus=2), "systemd", FUNCTIONS + """
    echo 3 >/proc/sys/kernel/perf_event_paranoid
    for pod in plain admin perfmon bpf setuid setgid; do publish $pod config; done
    mkdir /run/admin/web-config
    install -m 400 web.yaml /run/admin/web-config/
    with_password() { wget -q -O - http://prometheus:secret@127.0.0.1:10999$1; }
    start_pods plain.json admin.json
    wait_until ask plain /-/ready
    wait_until with_password /-/ready
    record plain ask plain /metrics
    record plain-doctor inside plain pmustatd doctor
    both_are_ready() { [ $(ask_kubelet /pods | grep -o '"ready":true' | wc -l) = 2 ]; }
    wait_until both_are_ready
    record pods ask_kubelet /pods
    record admin with_password /metrics
    record stranger wget -q -O - http://127.0.0.1:10999/metrics
    record admin-http cat /proc/$(http_pid_of admin)/status
    record profiled /usr/bin/perf stat -x, -e '{rc4,rc4,rc4,rc4,rc4,rc4,rc4,rc4}' -- $LOAD 0 1
    record paused pmustatd pause -- wget -q -O - http://prometheus:secret@127.0.0.1:10999/metrics

    echo 2 >/proc/sys/kernel/perf_event_paranoid
    start_pods perfmon.json bpf.json setuid.json setgid.json
    for pod in perfmon bpf setuid setgid; do
        wait_until ask $pod /-/ready
        record $pod ask $pod /metrics
        record $pod-http cat /proc/$(http_pid_of $pod)/status
    done
    """, {**files, **node_images()})


def test_a_paranoid_node_takes_sys_admin_which_the_http_process_does_not_get(variants):
    assert reasons(variants.scrape("plain"))["ipc"] == "not_permitted"
    assert "SYS_ADMIN" in variants["plain-doctor"].output
    assert set(reasons(variants.scrape("admin")).values()) == {"ok"}
    assert capabilities(process_status(variants, "admin-http")) == set()


def test_each_capability_is_needed(variants):
    assert reasons(variants.scrape("perfmon"))["ipc"] == "not_permitted"
    assert reasons(variants.scrape("bpf"))["cgroups"] == "not_permitted"
    for name in ("setuid", "setgid"):
        assert process_status(variants, f"{name}-http")["Uid"] == ["0"] * 4


def test_a_pod_behind_a_password_becomes_ready(variants):
    assert "401" in variants["stranger"].output
    assert pod_states(variants)["admin-pmulab"]["containerStatuses"][0]["ready"]


def test_with_the_nodes_processes_it_yields_to_their_profiler(variants):
    shares = [float(share) for share in re.findall(r",rc4,\d+,([\d.]+)", variants.output("profiled"))]
    assert len(shares) == 8 and min(shares) > 80 and "<not" not in variants.output("profiled")


def test_the_node_can_pause_the_pod(variants):
    assert variants.scrape("paused").value("pmustatd_paused") == 1
