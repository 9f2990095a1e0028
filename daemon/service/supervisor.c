#include "supervisor.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "child.h"
#include "pmustatd/base/log.h"
#include "pmustatd/host/kernel.h"

/* Silence makes a process suspect, and a second look decides. The two leave a new one 250 ms of the 2 s
 * within which scrapes are to be back. */
#define SILENCE_NS (CHANNEL_HEARTBEAT_NS + 400 * NS_PER_MSEC)
#define SECOND_LOOK_NS (250 * NS_PER_MSEC)
#define SPINNING_CPU_SECONDS 0.2
/* For one that is starting, or that a busy host gives no CPU. */
#define PATIENCE_NS (30 * NS_PER_SEC)
/* Between two starts, so that one that always dies costs little. */
#define START_INTERVAL_NS (250 * NS_PER_MSEC)
#define REAP_STEP_NS (2 * NS_PER_MSEC)
#define REAP_PATIENCE_NS (200 * NS_PER_MSEC)

enum { LOGGED_RESTARTS = 20, LOGGED_RESTART_INTERVAL_SECONDS = 10 };

struct supervisor {
    sd_event *loop;
    struct inheritance inheritance;
    struct answers answers;
    uint64_t settings_version, answers_version; /* the board's could have been tampered with */

    enum { HTTP_ABSENT, HTTP_RUNNING, HTTP_KILLED } state;
    pid_t pid;
    struct process_meter meter; /* while it is running */
    uint64_t started_ns, killed_ns;
    uint64_t second_look_ns; /* 0 unless it is suspect */
    double suspect_cpu_seconds;
    struct error cause; /* why it was killed; empty if it had ended by itself */

    bool has_served;
    uint64_t n_restarts;
    struct rate_limit restart_log;
    double cpu_seconds, ended_cpu_seconds; /* of this one, and of those before it */
};

static void note_cpu_seconds(struct supervisor *supervisor, double seconds)
{
    supervisor->cpu_seconds = fmax(supervisor->cpu_seconds, seconds);
}

static void kill_process(struct supervisor *supervisor, const char *cause)
{
    note_cpu_seconds(supervisor, process_meter_cpu_seconds(&supervisor->meter));
    supervisor->ended_cpu_seconds += supervisor->cpu_seconds;
    supervisor->cpu_seconds = 0;
    (void)snprintf(supervisor->cause.message, sizeof(supervisor->cause.message), "%s", cause);
    child_kill(supervisor->pid);
    answers_close(&supervisor->answers);
    process_meter_close(&supervisor->meter);
    supervisor->state = HTTP_KILLED;
    supervisor->killed_ns = kernel_now_ns();
}

static int start_process(struct supervisor *supervisor)
{
    supervisor->started_ns = kernel_now_ns();
    const int fd = child_start(&supervisor->pid);
    if (fd < 0)
        return fd;

    supervisor->state = HTTP_RUNNING;
    supervisor->second_look_ns = 0;
    process_meter_open(&supervisor->meter, supervisor->pid);
    supervisor->inheritance.board->has_web_config = supervisor->answers.offer->web;
    supervisor_settings_changed(supervisor);
    int r = answers_open(&supervisor->answers, supervisor->loop, fd);
    if (r >= 0)
        r = child_bequeath(fd, &supervisor->inheritance);
    if (r < 0)
        kill_process(supervisor, strerror(-r));
    return 0;
}

int supervisor_new(sd_event *loop, struct offer *offer, const int *listeners, size_t n_listeners,
                   struct supervisor **ret, struct error *err)
{
    CLEANUP(supervisor_freep) struct supervisor *supervisor = calloc(1, sizeof(*supervisor));

    if (!supervisor)
        return error_oom(err);
    supervisor->loop = loop;
    supervisor->answers.offer = offer;
    supervisor->restart_log =
        (struct rate_limit){ .interval_ns = LOGGED_RESTART_INTERVAL_SECONDS * NS_PER_SEC,
                             .burst = LOGGED_RESTARTS };
    int r = inheritance_open(&supervisor->inheritance, listeners, n_listeners);
    if (r < 0 || (r = start_process(supervisor)) < 0)
        return error_set(err, r, "cannot start the HTTP process: %s", strerror(-r));
    *ret = TAKE_PTR(supervisor);
    return 0;
}

void supervisor_free(struct supervisor *supervisor)
{
    if (!supervisor)
        return;
    if (supervisor->state == HTTP_RUNNING)
        kill_process(supervisor, "");
    /* Whoever sees us gone should find the port free. */
    while (supervisor->state == HTTP_KILLED && waitpid(supervisor->pid, NULL, WNOHANG) == 0 &&
           kernel_now_ns() < supervisor->killed_ns + 10 * REAP_PATIENCE_NS)
        (void)usleep(REAP_STEP_NS / NS_PER_USEC);
    inheritance_release(&supervisor->inheritance);
    free(supervisor);
}

static uint64_t last_sign_of_life_ns(const struct supervisor *supervisor)
{
    const uint64_t claimed_ns = supervisor->inheritance.board->alive_ns;

    return MAX(supervisor->answers.progress_ns, claimed_ns <= kernel_now_ns() ? claimed_ns : 0);
}

/* Whether a suspect's silence is of its own making. */
static bool is_hung(const struct supervisor *supervisor)
{
    if (answers_are_owed(&supervisor->answers))
        return false;
    return !process_meter_is_at_work(&supervisor->meter) ||
           process_meter_cpu_seconds(&supervisor->meter) - supervisor->suspect_cpu_seconds >=
               SPINNING_CPU_SECONDS;
}

/* This and the next two return when to look again. */
static uint64_t watch(struct supervisor *supervisor, uint64_t now_ns)
{
    const uint64_t alive_ns = last_sign_of_life_ns(supervisor);
    const uint64_t suspect_ns = alive_ns + (supervisor->answers.serving ? SILENCE_NS : PATIENCE_NS);

    supervisor->has_served |= supervisor->answers.serving;
    if (supervisor->answers.ended) {
        kill_process(supervisor, supervisor->answers.failure);
        return now_ns;
    }
    if (now_ns < suspect_ns) {
        supervisor->second_look_ns = 0;
        return suspect_ns;
    }
    if (now_ns < supervisor->second_look_ns)
        return supervisor->second_look_ns;
    if (supervisor->second_look_ns == 0) {
        supervisor->suspect_cpu_seconds = process_meter_cpu_seconds(&supervisor->meter);
    } else if (is_hung(supervisor) || now_ns > alive_ns + PATIENCE_NS) {
        kill_process(supervisor, "it hung");
        return now_ns;
    }
    return supervisor->second_look_ns = now_ns + SECOND_LOOK_NS;
}

static bool may_log_restart(struct supervisor *supervisor, uint64_t now_ns)
{
    return supervisor->has_served && rate_limit_take(&supervisor->restart_log, now_ns);
}

static uint64_t reap(struct supervisor *supervisor, uint64_t now_ns)
{
    struct error *cause = &supervisor->cause;
    int status = 0;

    /* One that a debugger or a dead disk holds must not keep us from starting the next. */
    const pid_t reaped = waitpid(supervisor->pid, &status, WNOHANG);
    if (reaped == 0 && now_ns < supervisor->killed_ns + REAP_PATIENCE_NS)
        return now_ns + REAP_STEP_NS;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        ;
    if (!*cause->message && reaped <= 0)
        (void)error_set(cause, 0, "it closed the channel");
    else if (!*cause->message && WIFSIGNALED(status))
        (void)error_set(cause, 0, "it died of signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    else if (!*cause->message)
        (void)error_set(cause, 0, "it exited with status %d", WEXITSTATUS(status));
    if (may_log_restart(supervisor, now_ns))
        log_warn("replacing the HTTP process, since %s; counting goes on", cause->message);
    supervisor->state = HTTP_ABSENT;
    supervisor->n_restarts++;
    return now_ns;
}

static uint64_t restart(struct supervisor *supervisor, uint64_t now_ns)
{
    if (now_ns < supervisor->started_ns + START_INTERVAL_NS)
        return supervisor->started_ns + START_INTERVAL_NS;

    const int r = start_process(supervisor);
    if (r < 0 && may_log_restart(supervisor, now_ns))
        log_error("cannot start the HTTP process, and will try again: %s", strerror(-r));
    return now_ns;
}

int supervisor_tend(struct supervisor *supervisor, uint64_t *ret_deadline_ns, struct error *err)
{
    const uint64_t now_ns = kernel_now_ns();

    if (supervisor->state == HTTP_RUNNING)
        *ret_deadline_ns = watch(supervisor, now_ns);
    else if (supervisor->state == HTTP_KILLED)
        *ret_deadline_ns = reap(supervisor, now_ns);
    else if (supervisor->has_served)
        *ret_deadline_ns = restart(supervisor, now_ns);
    else
        return error_set(err, -EIO, "the HTTP process did not start: %s", supervisor->cause.message);
    return 0;
}

bool supervisor_has_served(const struct supervisor *supervisor)
{
    return supervisor->has_served;
}

void supervisor_settings_changed(struct supervisor *supervisor)
{
    supervisor->inheritance.board->settings_version = ++supervisor->settings_version;
}

void supervisor_answers_changed(struct supervisor *supervisor)
{
    supervisor->inheritance.board->answers_version = ++supervisor->answers_version;
}

void supervisor_add_facts(struct supervisor *supervisor, struct daemon_facts *facts)
{
    struct process_usage *sum = &facts->usage;

    if (supervisor->state == HTTP_RUNNING) {
        const struct process_usage usage = process_meter_read(&supervisor->meter);

        note_cpu_seconds(supervisor, usage.cpu_seconds);
        /* Both map the same binary and libraries. */
        sum->resident_bytes += usage.resident_bytes - fmin(usage.shared_bytes, sum->shared_bytes);
        sum->virtual_bytes += usage.virtual_bytes;
        sum->open_fds += usage.open_fds;
    }
    sum->cpu_seconds += supervisor->ended_cpu_seconds + supervisor->cpu_seconds;
    facts->n_http_restarts = supervisor->n_restarts;
}
