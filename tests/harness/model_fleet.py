"""A made-up fleet, for what the lab cannot show: power, memory, several sockets and hosts with peers.

Each series is (name, labels, number), where a counter's number is its rise per second. The CPUs of a host
differ, so that a mean of ratios is never the ratio of sums.
"""
from collections import defaultdict

G = 10**9
MEMORY, FETCH = "backend_bound/memory_bound", "frontend_bound/fetch_latency"
LEVELS = {"cpu": [0, 2, 10, 100], "core": [0, 0, 10, 100], "numa": [0, 1, 2, 2], "socket": [0, 0, 1, 1],
          "host": [None] * 4}


def status(microarchitecture, **reasons):
    yield "up", {}, 1
    yield "pmustatd_paused", {}, 0
    yield "pmu_cpu_info", {"vendor": "v", "microarchitecture": microarchitecture, "model_name": "m"}, 1
    for metric, reason in reasons.items():
        yield "pmu_metric_available", {"metric": metric, "reason": reason}, int(reason == "ok")


def counters(place, cycles, instructions, flops, topdown, level2=()):
    """All in 10^9 a second."""
    yield "pmu_cycles_total", place, cycles * G
    yield "pmu_instructions_total", place, instructions * G
    yield "pmu_slots_total", place, sum(topdown) * G
    for precision, rate in flops.items():
        yield "pmu_flops_total", {**place, "precision": precision}, rate * G
        yield "pmu_flops_per_second", {**place, "precision": precision}, rate * G
    categories = ["retiring", "backend_bound", "frontend_bound", "bad_speculation", "smt_contention"]
    for category, rate in zip(categories, topdown):
        yield "pmu_topdown_slots_total", {**place, "category": category}, rate * G
    for category, rate in zip(["core_bound", "memory_bound"], level2):
        labels = {**place, "category": category, "parent": "backend_bound"}
        yield "pmu_topdown_level2_slots_total", labels, rate * G


def bottleneck(place, path, share):
    """The node's parent has a larger share, which must not be taken for its own."""
    *_, parent, node = path.split("/")
    yield "pmu_bottleneck_info", {**place, "node": node, "path": path}, 1
    yield "pmu_topdown_node_ratio", {**place, "node": node, "parent": parent, "level": 2}, share
    yield "pmu_topdown_node_ratio", {**place, "node": parent, "level": 1}, 0.75


def supply(socket, package_watts, read, written):
    yield "pmu_energy_joules_total", {"socket": socket, "domain": "package"}, package_watts
    yield "pmu_energy_joules_total", {"socket": socket, "domain": "dram"}, 10
    yield "pmu_memory_bytes_total", {"socket": socket, "direction": "read"}, read * G
    yield "pmu_memory_bytes_total", {"socket": socket, "direction": "write"}, written * G


def server(level):
    """One machine as each `aggregate` serves it: 8 G cycles, 16 G instructions, 24 GFLOPS, 48 G slots."""
    cpus = [(4, 12, {"double": 12, "single": 4}, (15, 3, 3, 3), (1, 2)),
            (2, 2, {"double": 4, "single": 4}, (1, 9, 2, 0), (2, 7)),
            (1, 1, {"double": 0, "single": 0}, (1, 5, 0, 0), (1, 4)),
            (1, 1, {"double": 0, "single": 0}, (1, 4, 1, 0), (2, 2))]
    sums = defaultdict(int)
    for number, cpu in zip(LEVELS[level], cpus):
        place = {} if number is None else {level: number}
        for name, labels, rate in counters(place, *cpu):
            sums[name, tuple(labels.items())] += rate
        # Places without FLOPs have a large error that must not show.
        error = 0.03125 if level == "host" or cpu[2]["double"] else 0.9
        sums["pmu_estimate_error_ratio", (*place.items(), ("metric", "flops"))] = error
        sums["pmu_estimate_error_ratio", (*place.items(), ("metric", "ipc"))] = 0
        sums["pmu_group_running_seconds_total", (*place.items(), ("group", "flops"))] = 0.5
        sums["pmu_group_running_seconds_total", (*place.items(), ("group", "ipc"))] = 1
    yield from ((name, dict(labels), rate) for (name, labels), rate in sums.items())
    yield from status("sapphirerapids", ipc="ok", flops="ok", topdown="ok", topdown2="ok", power="ok",
                      memory="ok")
    busy = {"cpu": [1, 0.75, 0.125, 0.125], "core": [0.875, 0.125, 0.125], "numa": [1, 0.75, 0.125],
            "socket": [0.875, 0.125], "host": [0.5]}[level]
    for number, share in zip(dict.fromkeys(LEVELS[level]), busy):
        place = {} if number is None else {level: number}
        yield "pmu_busy_ratio", place, share
        yield "pmu_frequency_hertz", place, (2 + share) * G
        yield from bottleneck(place, *((FETCH, 0.25) if number else (MEMORY, 0.5)))
    yield from (*supply(0, 150, 6, 2), *supply(1, 50, 3, 1))


def stalled():
    yield from status("sapphirerapids", ipc="ok", flops="ok", topdown="ok")
    yield from counters({}, 24, 12, {"double": 8, "single": 0}, (18, 108, 9, 9))


def hybrid():
    yield from status("alderlake", ipc="ok", flops="ok", topdown="ok", topdown2="ok", power="ok", memory="ok")
    for core_type, reason in [("cpu_core", "ok"), ("cpu_atom", "unsupported_cpu")]:
        labels = {"core_type": core_type, "metric": "flops", "reason": reason}
        yield "pmu_core_type_metric_available", labels, int(reason == "ok")
    yield from counters({"cpu": 0, "core_type": "cpu_core"}, 4, 10, {"double": 2}, (12, 6, 3, 3), (3, 3))
    yield from counters({"cpu": 1, "core_type": "cpu_atom"}, 4, 2, {}, (2, 15, 2, 1), (5,))
    yield from supply(0, 30, 1, 1)


def amd():
    yield from status("amdzen4", ipc="ok", flops="ok", topdown="ok")
    yield from counters({"socket": 0}, 4, 4, {"mixed": 16}, (6, 3, 6, 0, 9))


def old():
    yield from status("haswell", ipc="ok", flops="unsupported_cpu", topdown="ok")
    yield from counters({"cpu": 0}, 4, 2, {}, (4, 2, 2, 8))


def virtual():
    yield from status("amdzen4", ipc="no_pmu", flops="no_pmu")


HOSTS = {**{f"by-{level}": list(server(level)) for level in LEVELS},
         **{host.__name__: list(host()) for host in (stalled, hybrid, amd, old, virtual)}}


def selector(name, labels):
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def exposition(host, seconds):
    """What the host serves that long after its start."""
    return "".join(f"{selector(name, labels)} {number * seconds if name.endswith('_total') else number}\n"
                   for name, labels, number in HOSTS[host] if name != "up")


def input_series(interval_seconds, seconds, late=False, hosts=HOSTS, **target_labels):
    """Hosts for `promtool test rules`, with a step of 5 s. By default as job `model`, with a label of the user's.

    `late` gives what an ordinary local user gets: at each scrape, a snapshot of 5 or 10 s ago, with its own time.
    """
    # No scrape falls on an evaluation, or a minute's range would hold both of its ends.
    times = {(time - 1) // 10 * 10 if late else time - 5 for time in range(0, seconds + 1, interval_seconds)}

    def values(name, number):
        return " ".join("_" if time not in times else str(number * time if name.endswith("_total") else number)
                        for time in range(0, seconds + 1, 5))

    def scraped(labels):
        return {f"exported_{key}" if key in target_labels else key: value for key, value in labels.items()}
    return [{"series": selector(name, {**scraped(labels), "job": "model", "instance": host, "rack": "r1",
                                       **target_labels}),
             "values": values(name, number)}
            for host, series in hosts.items() for name, labels, number in series]
