"""SIGHUP and `pmustatd reload`."""
import concurrent.futures
import os
import threading

import pytest

from harness import pmustatd, wait_for

SUCCESSFUL = "pmustatd_config_last_reload_successful"


def counting(*events):
    return f"presets: []\ngroups: [{{name: mine, events: [{', '.join(events)}]}}]\n"


def events_of(metrics):
    return metrics.label_values("pmu_events_total", "event")


def reload(daemon, config=None, status=0):
    if config is not None:
        daemon.config_file.write_text(config)
    return pmustatd("reload", "--control.socket", daemon.control_socket, status=status)


def cause_page_faults():
    pmustatd("--version")


def test_sighup_changes_the_events_and_keeps_the_totals(start_daemon):
    daemon = start_daemon(counting("page-faults", "cpu-migrations"))
    for _ in range(50):  # far more than a total that started again could reach
        cause_page_faults()
    before = daemon.wait_for_metrics(lambda m: m.total("pmu_events_total", event="page-faults") > 2500,
                                     "the page faults")
    daemon.reload(counting("context-switches", "page-faults"))
    after = daemon.wait_for_metrics(lambda m: "context-switches" in events_of(m), "the new event")
    assert events_of(after) == {"context-switches", "page-faults"}
    assert not after.fallen_since(before)
    assert after.value(SUCCESSFUL) == 1


@pytest.mark.parametrize("config, complaint", [
    ("slise: 50ms\n", "pmustatd.yaml:1:1: "),
    (counting("page-fautls"), "page-fautls"),
    ("catalogs: [broken.json]\n", "broken.json"),
    (None, "No such file"),
], ids=["key", "event", "catalog", "no file"])
def test_bad_config_changes_nothing_and_shows(start_daemon, config, complaint):
    good = counting("page-faults")
    daemon = start_daemon(good)
    (daemon.directory / "broken.json").write_text('[{"EventName": ')
    daemon.config_file.unlink()

    assert complaint in reload(daemon, config, status=1).stderr
    assert complaint in daemon.wait_for_log("error: reload failed.*")[0]
    failed = daemon.scrape()
    assert (failed.value(SUCCESSFUL), events_of(failed)) == (0, {"page-faults"})
    cause_page_faults()
    daemon.wait_for_metrics(lambda m: m.increase(failed, "pmu_events_total") > 0, "the count to go on")

    assert reload(daemon, good).stderr == ""
    assert daemon.scrape().value(SUCCESSFUL) == 1


@pytest.mark.parametrize("empty", ["", " \n\n", "# presets: []\n", "\ufeff", "---\n"])
def test_a_file_that_has_become_empty_is_refused(start_daemon, empty):
    daemon = start_daemon(counting("minor-faults"))
    complaint = reload(daemon, empty, status=1).stderr
    assert "pmustatd.yaml: the file has become empty" in complaint and "write {}" in complaint
    assert events_of(daemon.scrape()) == {"minor-faults"}
    reload(daemon, "{}")
    daemon.wait_for_metrics(lambda m: "context-switches" in events_of(m), "the defaults")


def test_a_file_that_was_empty_at_the_start_means_the_defaults(start_daemon):
    daemon = start_daemon("# nothing yet\n")
    assert "context-switches" in events_of(daemon.scrape())
    reload(daemon, "")


def test_bad_web_config_holds_back_a_good_config(start_daemon, tmp_path):
    web = tmp_path / "web.yaml"
    web.write_text("")
    daemon = start_daemon(counting("page-faults"), "--web.config.file", web)
    web.write_text("basic_auth_user: {}\n")
    assert "basic_auth_user" in reload(daemon, counting("context-switches"), status=1).stderr
    assert events_of(daemon.scrape()) == {"page-faults"}


def test_changed_addresses_need_a_restart(start_daemon):
    daemon = start_daemon('listen: ["127.0.0.1:0", "127.0.0.2:0"]', listen=None)
    reload(daemon, 'listen: ["127.0.0.2:0", "127.0.0.1:0"]')
    assert "loses 127.0.0.2:0, which takes a restart" in reload(daemon, 'listen: ["127.0.0.1:0"]', 1).stderr
    assert ":1:10: 'listen' gains 127.0.0.3:0" in reload(daemon, 'listen: ["127.0.0.3:0"]', 1).stderr


def test_addresses_that_a_flag_replaces_may_change(start_daemon):
    reload(start_daemon('listen: ["127.0.0.2:0"]'), 'listen: ["127.0.0.3:0"]')


def test_serving_has_no_gap_and_fds_stay_flat(start_daemon):
    configs = [counting("page-faults"), counting("context-switches", "page-faults")]
    daemon = start_daemon(configs[0])
    done, scraped = threading.Event(), threading.Event()

    def scrape_all_along():
        previous = daemon.scrape()
        while not done.wait(0.01):
            current = daemon.scrape()
            assert current.increase(previous, "pmu_events_total", event="page-faults") >= 0
            previous = current
            scraped.set()

    def n_fds():
        return len(os.listdir(f"/proc/{daemon.pid}/fd"))

    baseline = n_fds()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        scraper = pool.submit(scrape_all_along)
        try:
            for i in range(1, 21):
                scraped.clear()
                reload(daemon, configs[i % 2])
                wait_for(lambda: scraped.is_set() or scraper.done(), "a scrape", interval=0.001)
        finally:
            done.set()
        scraper.result()
    wait_for(lambda: n_fds() <= baseline, "the fds to return to their baseline")


def test_without_a_daemon_it_fails(tmp_path):
    complaint = pmustatd("reload", "--control.socket", tmp_path / "control", status=1).stderr
    assert f"no daemon listens on {tmp_path}/control" in complaint
