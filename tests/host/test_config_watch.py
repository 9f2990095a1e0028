"""--config.watch."""
import time

from harness import wait_for

from .test_reload import SUCCESSFUL, counting, events_of

LONGER_THAN_IT_TAKES = 5.5


def wait_for_event(daemon, event):
    return daemon.wait_for_metrics(lambda metrics: events_of(metrics) == {event}, event)


def test_it_follows_a_config_map_through_a_bad_version(start_daemon, tmp_path):
    def publish(version, text):
        """As the kubelet does."""
        (tmp_path / version).mkdir()
        (tmp_path / version / "config").write_text(text)
        (tmp_path / "new").symlink_to(version)
        (tmp_path / "new").rename(tmp_path / "data")

    publish("1", counting("page-faults"))
    (tmp_path / "config").symlink_to("data/config")
    daemon = start_daemon(None, "--config.file", tmp_path / "config", "--config.watch")
    publish("2", "slise: 50ms\n")
    assert events_of(daemon.wait_for_metrics(lambda m: m.value(SUCCESSFUL) == 0, "the refusal")) == {"page-faults"}
    publish("3", counting("cpu-migrations"))
    assert wait_for_event(daemon, "cpu-migrations").value(SUCCESSFUL) == 1


def test_an_edit_reloads_once_and_only_with_the_flag(start_daemon):
    watching, other = start_daemon(counting("page-faults"), "--config.watch"), start_daemon(counting("page-faults"))
    for daemon in (other, watching):
        daemon.config_file.write_text(counting("cpu-migrations"))
    wait_for_event(watching, "cpu-migrations")
    time.sleep(LONGER_THAN_IT_TAKES)
    assert [daemon.log.count("reloaded the config") for daemon in (watching, other)] == [1, 0]


def test_it_follows_the_web_config(start_daemon, tmp_path):
    (tmp_path / "web").write_text("{}\n")
    daemon = start_daemon("{}", "--web.config.file", tmp_path / "web", "--config.watch")
    (tmp_path / "web").write_text("http_server_config: {headers: {X-Frame-Options: deny}}\n")
    wait_for(lambda: daemon.get("/").headers.get("X-Frame-Options") == "deny", "the header", interval=0.5)
