"""The configs of the release at commit 35794e8 still load, and give the series that it served for them.

tests/released/ is a record of that release, and is never edited. Each line of its series.jsonl is either a host with
a config, or a family of the host above it: its name, type, label names, and the values of each series.
"""
import json
import shutil

import pytest

from harness import BINARY, ROOT, Metrics, pmustatd, run
from harness.web import context, login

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
