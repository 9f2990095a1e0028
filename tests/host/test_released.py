"""The configs of the release at commit 35794e8 still load, and give the series that it served for them.

tests/released/ is a record of that release, and is never edited. Each line of its series.jsonl is either a host with
a config, or a family of the host above it: its name, type, label names, and the values of each series. The files
in slips/ are faulty, but that release started with them and served.
"""
import json
import shutil

import pytest

from harness import BINARY, ROOT, Metrics, pmustatd, run
from harness.web import context, login, reload

RELEASED = ROOT / "tests/released"


def read_record():
    hosts = []
    for line in (RELEASED / "series.jsonl").read_text().splitlines():
        if isinstance(entry := json.loads(line), dict):
            hosts.append({**entry, "families": []})
        else:
            hosts[-1]["families"].append(entry)
    return hosts


REAL_HOST, *SIMULATED_HOSTS = read_record()


def check_served(metrics, families):
    """New families and new values of a label may come, but no new label."""
    assert families
    for name, kind, label_names, rows in families:
        assert metrics.types.get(name) == kind, name
        missing = [row for row in rows if (name, frozenset(zip(label_names, row))) not in metrics.series]
        assert not missing, f"{name} lacks {label_names} = {missing}, among:\n{metrics.lines(name)}"
    for name in {family[0] for family in families}:
        known = {frozenset(family[2]) for family in families if family[0] == name}
        assert {frozenset(sample.labels) for sample in metrics.select(name)} == known, name


@pytest.mark.parametrize("host", SIMULATED_HOSTS,
                         ids=lambda host: f"{host['cpu']}-{host.get('file') or host['config'][:22]}")
def test_a_simulated_host_serves_what_it_did(host):
    config = (RELEASED / "configs" / host["file"]).read_text() if "file" in host else host["config"]
    text = run(BINARY.parent / "tests/tools/simulated_metrics", host["cpu"], host["n_cpus"], config).stdout
    check_served(Metrics(text), host["families"])


@pytest.mark.parametrize("path", sorted((RELEASED / "configs").iterdir()), ids=lambda path: path.name)
def test_each_config_passes_the_check(path):
    cpu = next(host["cpu"] for host in SIMULATED_HOSTS if host.get("file") == path.name)
    pmustatd("check", "--cpu", cpu, "--config.file", path)


def test_the_daemon_serves_its_own_families_behind_the_web_config(start_daemon, home):
    shutil.copy(RELEASED / "web.yaml", home)
    daemon = start_daemon((RELEASED / "configs" / REAL_HOST["file"]).read_text(), "--web.config.file",
                          home / "web.yaml", ready=False)
    tls = context(home, client="client")
    metrics = daemon.scrape(tls=tls, headers=login("prometheus:secret"))
    check_served(metrics, REAL_HOST["families"])
    refusal = daemon.get("/metrics", tls=tls)
    assert (refusal.status, refusal.headers["X-Frame-Options"]) == (401, "DENY")


SLIPS = RELEASED / "slips"


def test_headers_that_only_the_check_refuses_are_still_sent(serve):
    daemon = serve((SLIPS / "web.yaml").read_text())
    reload(daemon)
    response = daemon.get("/metrics")
    assert response.status == 200
    assert [response.headers[name] for name in ("X-Frame-Options", "X-Content-Type-Options", "X-XSS-Protection")] == [
        "ALLOW-FROM https://grafana.example", "nosniff, nosniff", ""]
    assert response.headers["Strict-Transport-Security"] == "max-age=1;  preload"  # all but the control character
    for cause in "it must be deny or sameorigin", "it must be nosniff", "without control characters":
        assert daemon.log.count(cause) == 2
    assert "deny or sameorigin" in pmustatd("check", "--web.config.file", SLIPS / "web.yaml", status=1).stderr


def test_the_largest_headers_that_it_could_send_are_sent(serve):
    policy = "a" * 32200
    daemon = serve(f"http_server_config: {{headers: {{Content-Security-Policy: {policy}}}}}")
    assert daemon.get("/metrics").headers["Content-Security-Policy"] == policy


def test_a_slip_that_it_passed_over_costs_only_its_own_event(start_daemon):
    config = (SLIPS / "pmustatd.yaml").read_text().replace("catalog.tsv", str(SLIPS / "catalog.tsv"))
    daemon = start_daemon(config)
    reload(daemon)
    metrics = daemon.wait_for_metrics(lambda metrics: metrics.select("pmu_events_total", event="cs"), "counts")
    assert metrics.value("pmu_metric_available", metric="slipped") == 0
    for name in "inst_retird:any", "l2_rqsts:mis", "cpuu/event=0x3c/", "gpu/config=1/", "box":
        assert f"{name}: not measured" in daemon.log and not metrics.select("pmu_events_total", event=name)
    assert "'inst_retird:any': unknown event" in daemon.log and "did you mean cpu?" in daemon.log

    daemon.config_file.write_text(config.replace("OURS.PLAIN", "OURS.DOUBTFUL"))  # which it would have miscounted
    assert "the unknown field 'Threshold'" in reload(daemon, status=1).stderr
    for slip in "cyclez", "cs:x", "INST_RETIRED:ANYY", "cpu/evnt=1/", "cs/nam=x/":  # which it refused too
        daemon.config_file.write_text(config.replace("gpu/config=1/", slip))
        assert slip in reload(daemon, status=1).stderr


@pytest.mark.parametrize("slip, cause", [
    ("ours:c=999", "too wide"), ("ours:x", "'x' is not a modifier"), ("ourz:u", "did you mean ours"),
    ("ourz:c=1:k", "did you mean ours"), ("doubtful:u", "'Threshold'"), ("FIRST", "'Threshold'"),
    ("LAST", "'Threshold'"),
])
def test_the_daemon_refuses_what_no_host_could_count_rightly(start_daemon, tmp_path, slip, cause):
    """A name in lower case, as AMD's are, is no tracepoint; and a doubt is not settled by a second entry."""
    rows = [("ours", 0), ("doubtful", 5), ("FIRST", 5), ("FIRST", 0), ("LAST", 0), ("LAST", 5)]
    (tmp_path / "ours.tsv").write_text("EventName\tEventCode\tUMask\tThreshold\n"
                                       + "".join(f"{name}\t0x3c\t0x00\t{value}\n" for name, value in rows))
    config = f"{{catalogs: [{tmp_path}/ours.tsv], groups: [{{name: g, events: ['ours:u', 'ourz:S', '%s']}}]}}"
    daemon = start_daemon(config % "cs")
    daemon.config_file.write_text(config % slip)
    assert cause in reload(daemon, status=1).stderr


def test_the_check_refuses_those_slips(tmp_path):
    assert "'Threshold'" in pmustatd("check", "--config.file", SLIPS / "pmustatd.yaml", status=1).stderr
    (tmp_path / "config").write_text((SLIPS / "pmustatd.yaml").read_text().replace("catalog.tsv", "")
                                     .replace("OURS.PLAIN", "cycles"))
    assert "inst_retird:any" in pmustatd("check", "--config.file", tmp_path / "config", status=1).stderr
