/* pause.c: `pmustatd pause -- COMMAND`.
 * COMMAND runs as a child, and the daemon watches its pid, so the pause ends with it even if we are killed.
 * Were it to inherit the connection instead, a command that closes its fds would end the pause early, and one
 * that leaves a daemon behind would never end it. We stay to pause a daemon that starts meanwhile. */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "commands.h"
#include "options.h"
#include "pmustatd/base/cpulist.h"
#include "pmustatd/base/log.h"
#include "pmustatd/service/control_client.h"

/* The statuses are the shell's. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128, RECONNECT_MSEC = 200 };

static const int watched_signals[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };

static int watch_signals(sigset_t *ret_old_mask)
{
    sigset_t signals;

    (void)signal(SIGCHLD, SIG_DFL); /* if our parent ignored it, the child's status would be lost */
    (void)sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_LEN(watched_signals); i++)
        (void)sigaddset(&signals, watched_signals[i]);
    (void)sigprocmask(SIG_BLOCK, &signals, ret_old_mask);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static _Noreturn void become(char **command, const sigset_t *mask)
{
    (void)sigprocmask(SIG_SETMASK, mask, NULL);
    (void)execvp(command[0], command);

    int code = errno;
    log_error("cannot run %s: %s", command[0], strerror(code));
    _exit(code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void forward_signals(int signal_fd, pid_t child)
{
    struct signalfd_siginfo info;

    while (read(signal_fd, &info, sizeof(info)) == sizeof(info)) {
        /* The terminal sends its keys to the child as well, and a second SIGINT makes many tools abort. */
        bool from_keyboard =
            info.ssi_code == SI_KERNEL && (info.ssi_signo == SIGINT || info.ssi_signo == SIGQUIT);

        if (info.ssi_signo != SIGCHLD && !from_keyboard)
            (void)kill(child, (int)info.ssi_signo);
    }
}

/* `*connection` is negative while there is no daemon. One that starts, or starts again, is paused too. */
static int hold_until_exit(pid_t child, int signal_fd, const char *path, const char *request, int *connection)
{
    struct error err;
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        struct pollfd fds[] = { { .fd = signal_fd, .events = POLLIN },
                                { .fd = *connection, .events = POLLIN } };

        (void)poll(fds, ARRAY_LEN(fds), *connection < 0 ? RECONNECT_MSEC : -1);
        forward_signals(signal_fd, child);
        if (fds[1].revents) {
            (void)close(*connection);
            *connection = -1;
        } else if (*connection < 0 && (*connection = control_request(path, request, &err)) >= 0) {
            (void)control_pause_until_exit(*connection, child);
            log_warn("the daemon started during the pause, and held counters for a moment");
        }
    }
    return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static int run_paused(char **command, const char *path, const char *request, bool daemon_optional)
{
    struct error err;
    sigset_t old_mask;

    CLEANUP(closep) int connection = control_request(path, request, &err);
    if (connection < 0 && !(connection == -ESRCH && daemon_optional)) {
        log_error("%s%s", err.message,
                  connection == -ESRCH ? "; with --if-running the command runs anyway" : "");
        return EXIT_FAILURE;
    }

    CLEANUP(closep) int signal_fd = watch_signals(&old_mask);
    pid_t child = signal_fd < 0 ? -1 : fork();
    if (child < 0) {
        log_error("cannot start %s: %s", command[0], strerror(errno));
        return EXIT_FAILURE;
    }
    if (child == 0) {
        /* Before Linux 5.3 this fails, and the pause lasts as long as the parent. */
        (void)control_pause_until_exit(connection, getpid());
        become(command, &old_mask);
    }
    return hold_until_exit(child, signal_fd, path, request, &connection);
}

static bool write_request(const struct option_values *lists, struct buffer *out)
{
    struct cpulist all = { 0 }, cpus;

    for (size_t i = 0; i < lists->n; i++) {
        if (cpulist_parse(lists->all[i], &cpus) < 0 || cpulist_size(&cpus) == 0) {
            log_error("--cpu-list '%.100s' is not a list of CPUs; write it like 0-3,8", lists->all[i]);
            return false;
        }
        CPULIST_FOREACH(cpu, &cpus)
            cpulist_add(&all, cpu);
    }
    buffer_add(out, lists->n > 0 ? CONTROL_PAUSE_CPUS : CONTROL_PAUSE);
    cpulist_format(&all, out);
    return true;
}

int command_pause(int argc, char **argv)
{
    struct option_values socket = { 0 }, if_running = { 0 }, cpu_list = { 0 };
    const struct option_spec specs[] = {
        { "control.socket", "PATH", "the daemon's socket (default: " CONTROL_DEFAULT_PATH ")", &socket },
        { "cpu-list", "LIST", "release only these CPUs' counters, such as 0-3,8; repeatable", &cpu_list },
        { "if-running", NULL, "run COMMAND even if no daemon listens", &if_running },
    };
    const struct command_spec command = {
        .usage = "pause [OPTION]... -- COMMAND [ARGUMENT]...",
        .about = "Runs COMMAND once the daemon has released every counter, and returns its exit status.\n"
                 "Counting resumes when the last such command has ended.",
        .options = specs,
        .n_options = ARRAY_LEN(specs),
        .min_operands = 1,
        .max_operands = -1,
        .operands_end_options = true,
    };
    CLEANUP(buffer_release) struct buffer request = { 0 };
    int status = 0;

    int first = options_parse(&command, argc, argv, &status);
    if (first < 0)
        return status;
    log_setup(LOG_LEVEL_INFO);
    if (!write_request(&cpu_list, &request))
        return EXIT_USAGE;
    return run_paused(argv + first, socket.last ? socket.last : CONTROL_DEFAULT_PATH, buffer_text(&request),
                      if_running.last != NULL);
}
