"""How soon scrapes are back after the loss of the HTTP process. The lab's clock does not feel the host's load."""
import pytest

from harness import Lab
from harness.truth import Span, check_headline_metrics

LAB = Lab("spr", cpus=2)


@pytest.fixture(scope="module")
def seen():
    return LAB.run("""
        answers_after() {
            kill -$1 $(cat /proc/$daemon/task/$daemon/children)
            until get /-/healthy; do sleep 0.02; done
        }
        start_daemon
        sleep 1
        scrape around
        for signal in STOP KILL; do
            record $signal answers_after $signal
        done
        sleep 1
        scrape around
    """)


@pytest.mark.parametrize("signal", ["STOP", "KILL"])
def test_scrapes_are_back_within_two_seconds(seen, signal):
    assert seen[signal].end - seen[signal].start < 2


def test_counting_goes_on_meanwhile(seen):
    span = Span(*seen.scrapes("around"))
    assert span.increase("pmustatd_http_process_restarts_total") == 2
    for truth in LAB.truth["cpus"]:
        check_headline_metrics(span, truth)
