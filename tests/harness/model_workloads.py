"""Made-up nodes with jobs, pods and services, in the form of model_fleet.py. Every clock runs at 2 GHz."""
from .model_fleet import G, status

CATEGORIES = ["retiring", "backend_bound", "frontend_bound", "bad_speculation"]


def node():
    metrics = ["cgroups", "cgroups_ipc", "cgroups_flops", "cgroups_topdown", "cgroups_cache"]
    return status("sapphirerapids", **dict.fromkeys(metrics, "ok"))


def cgroup(path, names, cpus, ipc, eighths, double=0, single=0, allocated=None, throttled=None, misses_per_kilo=0):
    """`eighths` are the top-down shares, and FLOPS are in 10^9."""
    place = {"cgroup": path}
    cycles = 2 * G * cpus
    if names:
        yield "pmu_cgroup_info", {**place, **names}, 1
    for family, number in [("cpu_seconds_total", cpus), ("cycles_total", cycles), ("instructions_total", cycles * ipc),
                           ("flops_total", (double + single) * G), ("allocated_cpu_seconds_total", allocated),
                           ("throttled_seconds_total", throttled),
                           ("cache_misses_per_kilo_instruction", misses_per_kilo)]:
        if number is not None:
            yield f"pmu_cgroup_{family}", place, number
    for precision, rate in [("double", double), ("single", single)]:
        yield "pmu_cgroup_flops_by_precision_total", {**place, "precision": precision}, rate * G
    for category, share in zip(CATEGORIES, eighths):
        yield "pmu_cgroup_topdown_slots_total", {**place, "category": category}, cycles * share


def job(number, user, *figures, **more):
    names = {"kind": "slurm", "job_id": number, **({"user": user} if user else {})}
    return cgroup(f"slurmstepd.scope/job_{number}", names, *figures, **more)


def pod(namespace, name, *figures, **more):
    names = {"namespace": namespace, "pod": name} if namespace else {}
    return cgroup(f"kubepods/pod-{name}", {"kind": "kubernetes", "pod_uid": f"-{name}", **names}, *figures, **more)


def service(unit, *figures):
    return cgroup(f"system.slice/{unit}", {"kind": "systemd", "unit": unit}, *figures)


# Job 7 is busy on two nodes, one of which has not found its user. Job 8 leaves three of its four CPUs idle.
SLURM = {
    "n1": [*node(), *job("7", "user1", 4, 2, (6, 2, 0, 0), double=16, single=4, allocated=4),
           *job("8", "user2", 1, 3, (7, 0, 1, 0), allocated=4)],
    "n2": [*node(), *job("7", None, 2, 0.5, (4, 3, 0, 1), double=2, allocated=2),
           *job("9", "user1", 1, 1, (4, 4, 0, 0), single=1, allocated=1)],
}
KUBERNETES = {
    "k1": [*node(), *pod("shop", "web", 1, 2, (4, 2, 1, 1), allocated=1, throttled=0.5, misses_per_kilo=1),
           *pod("shop", "db", 2, 1, (2, 6, 0, 0), allocated=8, throttled=0, misses_per_kilo=2),
           *pod("batch", "scan", 4, 0.5, (1, 7, 0, 0), double=8, misses_per_kilo=47),
           *service("kubelet.service", 0.5, 1, (4, 0, 4, 0))],
    "k2": [*node(), *pod(None, "new", 0.25, 2, (8, 0, 0, 0)), *cgroup("by/pattern", None, 0.25, 2, (8, 0, 0, 0)),
           *service("kubelet.service", 1, 2.5, (8, 0, 0, 0))],
}
