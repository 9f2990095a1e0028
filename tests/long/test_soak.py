"""All that can happen to a daemon, mixed at random for PMUSTATD_SOAK_SECONDS of the lab's time: 1800 by default."""
import os
import random
import re

import pytest

import harness.lab
from harness import Lab

SECONDS = int(os.environ.get("PMUSTATD_SOAK_SECONDS", 1800))
LAB = Lab("spr", cpus=3)
UNPLUGGED = 2
GAP = "pmu_metric_unavailable_seconds_total"
SNAPSHOT_AGE = 0.1  # the oldest that a scrape's counts may be
TOLERANCE = 0.002

BASE = "cgroups: {include: ['jobs/*'], limit: 50}\n"
CONFIGS = {"a.yaml": BASE, "b.yaml": BASE + "groups: [{name: mine, events: [LONGEST_LAT_CACHE.MISS, minor-faults]}]\n",
           "bad.yaml": "slise: 1s\n", "empty.yaml": ""}
ACTIONS = ["reload a", "reload b", "refused bad", "refused empty", "pause 0.1", "pause 1.5", "replug 0", "replug 1.5",
           "lose_http KILL", "lose_http STOP", "lose_socket", "true"]

SCENARIO = f"""
    jobs=/sys/fs/cgroup/jobs control=/run/pmustatd/control.sock
    mkdir $jobs
    http_pid() {{ cut -d ' ' -f 1 /proc/$daemon/task/$daemon/children; }}
    as_user() {{ /usr/bin/setpriv --reuid 4343 --regid 4343 --clear-groups "$@"; }}

    reload() {{ cp $1.yaml /run/config.yaml && record reload $PMUSTATD reload; }}
    refused() {{ cp $1.yaml /run/config.yaml && record refused $PMUSTATD reload; }}
    pause() {{ record pause $PMUSTATD pause -- sleep $1; }}
    unplug_for() {{
        echo 0 >/sys/devices/system/cpu/cpu{UNPLUGGED}/online
        sleep $1
        echo 1 >/sys/devices/system/cpu/cpu{UNPLUGGED}/online
    }}
    replug() {{ record replug unplug_for $1; }}
    answers_after() {{ kill -$1 "$(http_pid)" && until get /-/healthy; do sleep 0.02; done; }}
    # A leak in the HTTP process shows only if it lives long, so it is spared in the second half.
    lose_http() {{ if [ "$now" -lt "$half" ]; then record lose-http answers_after $1; fi; }}
    lose_socket() {{ rm $control && wait_until test -S $control; }}

    say() {{ {{ printf "$1" && sleep $2; }} | timeout 1 nc 127.0.0.1 $PORT; }}
    bad_clients() {{
        say '\\377\\023garbage' 0 &
        say 'GET /metrics HTTP/1.1\\r\\nX: ' 1 &
        say 'GET /metrics HTTP/1.1\\r\\n\\r\\nGET /me' 1 &
        say 'GET /%040000d HTTP/1.1\\r\\n\\r\\n' 0 &
        say '' 1 &
        as_user /run/pmulab/busybox wget -q -O - http://127.0.0.1:$PORT/metrics &
        wait
    }}
    churn() {{
        for job in 1 2; do
            mkdir $jobs/$1-$job
            (echo 0 >$jobs/$1-$job/cgroup.procs && exec sleep 0.5)
            rmdir $jobs/$1-$job
        done
    }}
    usage() {{
        for pid in $daemon $(http_pid); do
            echo "$(grep RssAnon /proc/$pid/status) $(ls /proc/$pid/fd | wc -l)"
        done
    }}

    cp a.yaml /run/config.yaml
    start_daemon --config.file /run/config.yaml
    read_clock
    half=$((now + {SECONDS} * 500000000)) end=$((now + {SECONDS} * 1000000000)) round=0
    scrape metrics
    while read -r action && read_clock && [ "$now" -lt "$end" ]; do
        round=$((round + 1))
        bad_clients >/dev/null 2>&1 </dev/null &
        clients=$!
        churn $round </dev/null &
        churner=$!
        $action </dev/null
        scrape metrics
        wait $clients
        wait $churner
        scrape_often metrics 1 2.5
        record usage usage
    done <actions
"""


@pytest.fixture(scope="module")
def seen():
    shuffle = random.Random(1).sample
    actions = "".join(f"{action}\n" for _ in range(SECONDS) for action in shuffle(ACTIONS, len(ACTIONS)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(harness.lab, "GUEST_PATIENCE_SECONDS", harness.lab.GUEST_PATIENCE_SECONDS + 10 * SECONDS)
        return LAB.run(SCENARIO, {**CONFIGS, "actions": actions})


@pytest.fixture(scope="module", autouse=True)  # or the tests without it would get a guest of their own
def scrapes(seen):
    """Pairs of the Record and its Metrics."""
    return list(zip(seen.all("metrics"), seen.scrapes("metrics")))


def test_everything_happened(seen, scrapes):
    assert scrapes[-1][0].end - scrapes[0][0].start > SECONDS - 1
    for name, status in [("reload", 0), ("refused", 1), ("pause", 0), ("replug", 0), ("lose-http", 0)]:
        assert {record.status for record in seen.all(name)} == {status}, name
    assert len({cgroup for _, metrics in scrapes
                for cgroup in metrics.label_values("pmu_cgroup_cpu_seconds_total", "cgroup")}) > 10


def test_the_http_process_is_back_within_two_seconds_and_never_lost_otherwise(seen, scrapes):
    assert max(record.end - record.start for record in seen.all("lose-http")) < 2
    assert scrapes[-1][1].value("pmustatd_http_process_restarts_total") == len(seen.all("lose-http"))


def test_no_total_falls(scrapes):
    highest = {}
    for record, metrics in scrapes:
        for key, value in metrics.series.items():
            if metrics.types[key[0]] == "counter":
                assert value >= highest.get(key, 0), f"{key} at {record.start} s"
                highest[key] = value


@pytest.mark.parametrize("process", [0, 1], ids=["counting", "HTTP"])
def test_memory_and_fds_are_flat(seen, process):
    usage = [[int(number) for number in re.findall(r"\d+", record.output.splitlines()[process])]
             for record in seen.all("usage")]
    quarter = len(usage) // 4
    (kib_before, fds_before), (kib_after, fds_after) = (
        zip(*part) for part in (usage[-2 * quarter:-quarter], usage[-quarter:]))
    print(f"KiB: {min(kib_before)}-{max(kib_before)}, then {min(kib_after)}-{max(kib_after)}; "
          f"fds: {min(fds_before)}-{max(fds_before)}, then {min(fds_after)}-{max(fds_after)}")
    # Both vary with the config and the clients of the moment. A leak lifts the lowest value too.
    assert min(kib_after) <= min(kib_before) + 256 and max(kib_after) <= max(kib_before) + 512
    assert min(fds_after) <= max(fds_before) and max(fds_after) <= max(fds for _, fds in usage[:-quarter])


def seconds_within(records, start, end):
    return sum(max(0, min(record.end, end) - max(record.start, start)) for record in records)


@pytest.mark.parametrize("cpu", range(LAB.cpus))
def test_instructions_equal_the_truth_outside_the_reported_gaps(seen, scrapes, cpu):
    """From each scrape to the next, to one about a minute later, and to the last."""
    rate = LAB.truth["cpus"][cpu]["events_per_second"]["INST_RETIRED.ANY"]
    offline = seen.all("replug") if cpu == UNPLUGGED else []
    counted = [pair for pair in scrapes if pair[1].select("pmu_instructions_total", cpu=cpu)]
    assert len(counted) > len(scrapes) / 2
    for i, (first, earlier) in enumerate(counted):
        for last, later in counted[i + 1:i + 2] + counted[i + 30:i + 31] + counted[i + 1:][-1:]:
            seconds = later.increase(earlier, "pmu_instructions_total", cpu=cpu) / rate
            gaps = later.increase(earlier, GAP, metric="ipc") + seconds_within(offline, first.start, last.end)
            shortest, longest = last.start - first.end - SNAPSHOT_AGE, last.end - first.start + SNAPSHOT_AGE
            where = f"CPU {cpu} from {first.start:.1f} s to {last.start:.1f} s, with {gaps:.2f} s of gaps"
            assert (shortest - gaps) * (1 - TOLERANCE) <= seconds <= longest * (1 + TOLERANCE), where


def test_the_reported_gaps_are_no_excuse(seen, scrapes):
    """A pause is a gap, and a returning CPU may be one for the two seconds in which it is noticed."""
    reported = scrapes[-1][1].increase(scrapes[0][1], GAP, metric="ipc")
    paused = sum(record.end - record.start for record in seen.all("pause"))
    unplugged = sum(record.end - record.start + 2 for record in seen.all("replug"))
    assert paused - 0.3 * len(seen.all("pause")) <= reported <= paused + unplugged + len(seen.all("pause"))
