"""Debian's Slurm, with the shipped unit, prolog and epilog. A real Prometheus then gets the node's scrapes."""
import http.server
import json
import threading
import time

import pytest

from harness import ROOT, Lab
from harness.dashboards import RULE_FILES
from harness.prometheus import Prometheus
from harness.schedulers import run_on_slurm
from harness.truth import Span, flops_in

LAB = Lab("spr", cpus=2)
SCENARIO = """
    install slurm/prolog slurm/epilog /etc/slurm/
    submit() { # USER OPTION...
        submitter=$1
        shift
        as "$submitter" sbatch --output /dev/null --ntasks 1 "$@"
    }
    has_user() { get /metrics | grep -q "^pmu_cgroup_info.*job_id=\\"$1\\".*user="; }
    is_empty() { [ -z "$(squeue --noheader)" ]; }
    is_logged() { journalctl --output json PMU_JOB_ID="$1" | grep .; }
    holds() { systemctl list-units --no-legend 'pmustatd-pause-*'; }
    state() { record "state-$1" sinfo --noheader --format %T; }

    start_service 'cgroups: {kinds: [slurm]}'
    scrape before
    record ledger $LOAD ledger
    submit user1 --wrap "sleep 1; $LOAD 1 3"
    submit user2 --wrap 'srun sleep 4'
    wait_until has_user 1
    wait_until has_user 2
    scrape running
    record holds-unasked holds
    wait_until is_empty
    record ledger $LOAD ledger
    wait_until is_logged 1
    wait_until is_logged 2
    scrape ended
    for job in 1 2; do
        record report-$job pmustatd report --json --job $job
        record journal-$job is_logged $job
    done
    record text pmustatd report --job 1
    record unknown pmustatd report --job 99
    wait_until as user2 pmustatd report --job 1
    record stranger as user2 pmustatd report --json --job 1

    record salloc as user1 salloc -n1 true
    wait_until is_empty
    state empty

    submit user1 --wrap "$LOAD 2 600 2000 100000"
    wait_until has_user 4
    submit user2 --comment 'likwid, pmustatd_pause' --wrap "$LOAD 1 600 2000 100000"
    wait_until has_user 5
    scrape_often paused 2 2
    record cpus sh -c 'cat /sys/fs/cgroup/system.slice/*slurmstepd.scope/job_5/cpuset.cpus.effective'
    scontrol requeue 5
    scancel 4
    wait_until node_is idle
    state requeued
    scancel 5
    scrape_often resumed 1 1
    record holds-after holds

    systemctl stop pmustatd
    record stopped as user1 srun -n1 --comment pmustatd_pause true
    wait_until is_empty
    state stopped
"""


@pytest.fixture(scope="module")
def seen():
    return run_on_slurm(LAB, SCENARIO, {"slurm": ROOT / "contrib/slurm"})


def cgroup_of(metrics, job):
    return metrics.one("pmu_cgroup_info", kind="slurm", job_id=job).labels["cgroup"]


def test_each_job_has_its_id_its_user_and_its_cpus(seen):
    metrics = seen.scrape("running")
    for job in (1, 2):
        assert metrics.one("pmu_cgroup_info", job_id=job).labels["user"] == f"user{job}"
        assert metrics.value("pmu_cgroup_allocated_cpus", cgroup=cgroup_of(metrics, job)) == 1
    assert "pmu_cgroup_allocated_cpus" not in seen.scrape("ended")


def test_the_summaries_are_right(seen):
    busy, idle = (json.loads(seen.output(f"report-{job}")) for job in (1, 2))
    ledger = LAB.truth_between(*(record.output for record in seen.all("ledger")))
    flops = sum(flops_in(row["events"]) for row in ledger["counts"] if row["program"] == 1)
    print(seen.output("text"))
    assert (busy["job_id"], busy["user"], idle["user"], busy["absent"]) == ("1", "user1", "user2", {})
    # Slurm's own processes are in the job too.
    assert busy["cpu_seconds"] == pytest.approx(3, abs=0.3) and 4 <= busy["run_seconds"] < 5.5
    assert busy["allocation_used_ratio"] == pytest.approx(busy["cpu_seconds"] / busy["run_seconds"], rel=0.01)
    assert busy["flops"] == pytest.approx(flops, rel=0.03)
    assert busy["ipc"] == pytest.approx(2.5, rel=0.03) and busy["topdown_retiring"] == pytest.approx(0.45, abs=0.02)
    assert idle["allocation_used_ratio"] < 0.15 and 4 <= idle["run_seconds"] < 6.5
    assert all(words in seen.output("text") for words in ("user1", "% of its 1 CPU", "in vectors", "backend_bound"))


def test_the_journal_has_the_same_once(seen):
    for job in (1, 2):
        report, record = json.loads(seen.output(f"report-{job}")), json.loads(seen.output(f"journal-{job}"))
        assert record["PMU_USER"] == report["user"] and record["_SYSTEMD_UNIT"] == "pmustatd.service"
        for key in ("run_seconds", "cpu_seconds", "allocation_used_ratio", "ipc", "flops", "topdown_retiring"):
            assert float(record[f"PMU_{key.upper()}"]) == pytest.approx(report[key], rel=0.01)


def test_report_names_what_is_missing_and_gives_ordinary_users_the_public_snapshot(seen):
    assert seen["unknown"].status == 1 and "no job '99'" in seen["unknown"].output
    assert json.loads(seen.output("report-1"))["fresh"] and not json.loads(seen.output("stranger"))["fresh"]


def test_only_a_job_that_asks_pauses_and_only_its_own_cpus(seen):
    span, cpu = Span(*seen.scrapes("paused")), int(seen.output("cpus"))
    other, asker = cgroup_of(span.last, 4), cgroup_of(span.last, 5)
    assert seen.output("holds-unasked").strip() == seen.output("holds-after").strip() == ""
    assert span.last.label_values("pmu_cycles_total", "cpu") == {str(1 - cpu)}
    assert span.increase("pmu_cgroup_cycles_total", cgroup=other) > 0
    assert span.last.value("pmu_cgroup_uncounted_cpu_seconds_total", cgroup=other) < 0.005
    assert span.increase("pmu_cgroup_cpu_seconds_total", cgroup=asker) > 0
    assert not span.last.select("pmu_cgroup_cycles_total", cgroup=asker)
    assert seen.scrape("resumed").reason("ipc") == "ok"


@pytest.mark.parametrize("after", ["empty", "requeued", "stopped"])
def test_the_node_stays_up(seen, after):
    assert seen["salloc"].status == seen["stopped"].status == 0
    assert seen.output(f"state-{after}").strip() == "idle"


def test_the_idle_job_ranks_as_the_most_wasteful(seen):
    """The rules look back 75 s, for which the node is taken to have been as it was before the jobs."""
    page = [seen.output("before")]

    class Node(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(page[-1].encode())

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Node) as node:
        threading.Thread(target=node.serve_forever, daemon=True).start()
        with Prometheus([f"127.0.0.1:{node.server_port}"], RULE_FILES) as prometheus:
            prometheus.wait_for_result("up == 1")
            time.sleep(78)
            page.append(seen.output("ended"))
            prometheus.wait_for_result("count(job_id:pmu_wasted_cycles:rate1m) == 2")
            ranking = prometheus.query("sort_desc(job_id:pmu_wasted_cycles:rate1m)")
        node.shutdown()
    assert [(labels["job_id"], labels["user"]) for labels, _ in ranking] == [("2", "user2"), ("1", "user1")]
