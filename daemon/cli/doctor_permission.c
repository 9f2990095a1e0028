/* doctor_permission.c: whether this process may count, and if not, which of the kernel's gates is shut. */
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "doctor_permission.h"
#include "pmustatd/service/privileges.h"

#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"

enum { KILLED_BY_FILTER = 255, UPSTREAM_STRICTEST_LEVEL = 2 };

struct permission {
    int refusal; /* 0, the errno of perf_event_open, or KILLED_BY_FILTER */
    bool level_known;
    long level;
    bool perfmon, sys_admin, user_namespace, filtered;
};

/* In a child, because systemd's filters answer a forbidden call with SIGSYS. */
static int try_in_child(int cpu)
{
    int status = 0;

    (void)signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        (void)prctl(PR_SET_DUMPABLE, 0);
        _exit(-privileges_try_counting(cpu));
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY_FILTER;
}

/* Only the initial namespace maps all 2^32 - 1 user ids. */
static bool in_user_namespace(void)
{
    char map[256];

    return kernel_read_text("/proc/self/uid_map", map, sizeof(map)) == 0 && !strstr(map, " 4294967295");
}

static struct permission examine(int cpu)
{
    char level[32] = "";
    struct permission permission = {
        .refusal = try_in_child(cpu),
        .level_known = kernel_read_text(PARANOID_PATH, level, sizeof(level)) == 0,
        .perfmon = privileges_have(CAP_PERFMON),
        .sys_admin = privileges_have(CAP_SYS_ADMIN),
        .user_namespace = in_user_namespace(),
        .filtered = prctl(PR_GET_SECCOMP) != 0,
    };

    permission.level = strtol(level, NULL, 10);
    return permission;
}

static bool stopped_by_filter(const struct permission *permission)
{
    int refusal = permission->refusal;

    return permission->filtered && (refusal == KILLED_BY_FILTER || refusal == EPERM || refusal == ENOSYS);
}

static bool level_is_strict(const struct permission *permission)
{
    return permission->level > UPSTREAM_STRICTEST_LEVEL;
}

static bool lacks_capability(const struct permission *permission)
{
    if (permission->refusal == 0 || (permission->level_known && permission->level <= 0))
        return false;
    return permission->user_namespace ||
           !(permission->sys_admin || (permission->perfmon && !level_is_strict(permission)));
}

static void report_level(struct doctor *doctor, const struct permission *permission)
{
    if (!permission->level_known) {
        doctor_report(doctor, VERDICT_NOTE, "paranoid", "cannot read " PARANOID_PATH);
    } else if (level_is_strict(permission)) {
        doctor_report(doctor, VERDICT_NOTE, "paranoid",
                      "perf_event_paranoid is %ld, at which Debian's and Ubuntu's kernels need CAP_SYS_ADMIN",
                      permission->level);
        doctor_fix("to get by with CAP_PERFMON: sysctl kernel.perf_event_paranoid=2");
    } else {
        doctor_report(doctor, VERDICT_OK, "paranoid", "perf_event_paranoid is %ld, so counting needs %s",
                      permission->level, permission->level > 0 ? "CAP_PERFMON" : "no capability");
    }
}

static void report_capabilities(struct doctor *doctor, const struct permission *permission)
{
    static const char *const held[2][2] = {
        { "neither CAP_PERFMON nor CAP_SYS_ADMIN", "CAP_SYS_ADMIN but not CAP_PERFMON" },
        { "CAP_PERFMON but not CAP_SYS_ADMIN", "CAP_PERFMON and CAP_SYS_ADMIN" },
    };
    const char *needed = level_is_strict(permission) ? "SYS_ADMIN" : "PERFMON";
    bool lacking = lacks_capability(permission);

    doctor_report(doctor, lacking ? VERDICT_PROBLEM : VERDICT_OK, "capabilities", "this process has %s%s",
                  held[permission->perfmon][permission->sys_admin],
                  permission->user_namespace ? ", in a user namespace, where capabilities do not count" : "");
    if (lacking && permission->user_namespace)
        doctor_fix("run outside the user namespace: no rootless container, and no PrivateUsers=");
    else if (lacking)
        doctor_fix("grant CAP_%s: use sudo or pmustatd.service, or give a container --cap-add %s", needed,
                   needed);
}

static void report_filter(struct doctor *doctor, const struct permission *permission)
{
    if (!stopped_by_filter(permission)) {
        doctor_report(doctor, VERDICT_OK, "seccomp", "%s",
                      permission->filtered ? "a filter is on, and lets perf_event_open through"
                                           : "no filter");
        return;
    }
    doctor_report(doctor, VERDICT_PROBLEM, "seccomp", "a filter forbids perf_event_open");
    doctor_fix("in a unit, add SystemCallFilter=perf_event_open; Docker allows it with --cap-add PERFMON");
}

static void report_outcome(struct doctor *doctor, const struct permission *permission)
{
    if (permission->refusal == 0) {
        doctor_report(doctor, VERDICT_OK, "permission", "this process may count on whole CPUs");
    } else if (!stopped_by_filter(permission) && !lacks_capability(permission)) {
        doctor_report(doctor, VERDICT_PROBLEM, "permission", "perf_event_open fails: %s",
                      strerror(permission->refusal));
        if (permission->refusal == ENOSYS)
            doctor_fix("use a kernel with CONFIG_PERF_EVENTS; sandboxes such as gVisor have none");
        else if (permission->refusal == EACCES || permission->refusal == EPERM)
            doctor_fix("look for a denial by SELinux or AppArmor in the audit log");
    }
}

void doctor_check_permission(struct doctor *doctor)
{
    const struct permission permission = examine(cpulist_next(&doctor->cpus, -1));

    doctor->may_count = permission.refusal == 0;
    doctor->fatal_to_try = permission.refusal == KILLED_BY_FILTER;
    report_level(doctor, &permission);
    report_capabilities(doctor, &permission);
    report_filter(doctor, &permission);
    report_outcome(doctor, &permission);
}
