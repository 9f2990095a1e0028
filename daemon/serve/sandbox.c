#include "sandbox.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "pmustatd/serve/channel.h"

DEFINE_CLEANUP(cap_t, cap_free);
DEFINE_CLEANUP(scmp_filter_ctx, seccomp_release);

/* The filter makes up for each of these that a container does not allow. */
static void leave_root(void)
{
    for (cap_value_t capability = 0; capability < cap_max_bits(); capability++)
        (void)cap_drop_bound(capability);
    if (setgroups(0, NULL) == 0 && setresgid(HTTP_PROCESS_UID, HTTP_PROCESS_UID, HTTP_PROCESS_UID) == 0)
        (void)!setresuid(HTTP_PROCESS_UID, HTTP_PROCESS_UID, HTTP_PROCESS_UID);
}

int sandbox_drop_privileges(struct error *err)
{
    CLEANUP(cap_freep) cap_t none = cap_init();

    if (geteuid() == 0)
        leave_root();
    /* A change of user resets the last two. They keep the TLS key from whoever shares our user, and end us
     * with the counting process even if we hang. */
    if (!none || cap_set_proc(none) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
        prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        return error_set(err, -EPERM, "cannot drop its privileges: %s", strerror(errno));
    return 0;
}

/* libseccomp leaves out those that an architecture does not have. */
static const int harmless_calls[] = {
    SCMP_SYS(accept4),
    SCMP_SYS(brk),
    SCMP_SYS(clock_gettime),
    SCMP_SYS(close),
    SCMP_SYS(epoll_create1),
    SCMP_SYS(epoll_ctl),
    SCMP_SYS(epoll_pwait),
    SCMP_SYS(epoll_pwait2),
    SCMP_SYS(epoll_wait),
    SCMP_SYS(eventfd2),
    SCMP_SYS(exit),
    SCMP_SYS(exit_group),
    SCMP_SYS(futex),
    SCMP_SYS(getpeername),
    SCMP_SYS(getpid),
    SCMP_SYS(getrandom),
    SCMP_SYS(getsockname),
    SCMP_SYS(getsockopt),
    SCMP_SYS(gettid),
    SCMP_SYS(gettimeofday),
    SCMP_SYS(lseek),
    SCMP_SYS(_llseek),
    SCMP_SYS(madvise),
    SCMP_SYS(mremap),
    SCMP_SYS(munmap),
    SCMP_SYS(poll),
    SCMP_SYS(ppoll),
    SCMP_SYS(read),
    SCMP_SYS(recv),
    SCMP_SYS(recvfrom),
    SCMP_SYS(restart_syscall),
    SCMP_SYS(rseq),
    SCMP_SYS(rt_sigaction),
    SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(rt_sigreturn),
    SCMP_SYS(set_robust_list),
    SCMP_SYS(setsockopt),
    SCMP_SYS(shutdown),
    SCMP_SYS(time),
    SCMP_SYS(timerfd_create),
    SCMP_SYS(timerfd_settime),
    SCMP_SYS(write),
    SCMP_SYS(writev),
};

static int add_rules(scmp_filter_ctx filter)
{
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } guarded_calls[] = {
        { SCMP_SYS(mmap), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0) },
        { SCMP_SYS(mprotect), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0) },
        { SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD) },
        { SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid(), 0) }, /* for abort() */
        /* F_SETOWN would have the kernel send signals for us. */
        { SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_GETFD, 0) },
        { SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_SETFD, 0) },
        { SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_GETFL, 0) },
        { SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_SETFL, 0) },
        /* With this flag a send is a connect() too. */
        { SCMP_SYS(send), SCMP_A3(SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, 0) },
        { SCMP_SYS(sendto), SCMP_A3(SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, 0) },
        { SCMP_SYS(sendmsg), SCMP_A2(SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, 0) },
    };
    /* A filter cannot see clone3()'s flags. This answer makes glibc use clone(). */
    int r = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);

    for (size_t i = 0; i < ARRAY_LEN(harmless_calls) && r >= 0; i++)
        r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, harmless_calls[i], 0);
    for (size_t i = 0; i < ARRAY_LEN(guarded_calls) && r >= 0; i++)
        r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, guarded_calls[i].call, 1, guarded_calls[i].condition);
    return r;
}

/* They may be root's terminal. */
static int close_standard_streams(void)
{
    const int null = open("/dev/null", O_RDWR);

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (null < 0 || dup2(null, fd) < 0)
            return -errno;
    }
    if (null > STDERR_FILENO)
        (void)close(null);
    return 0;
}

int sandbox_close(struct error *err)
{
    /* Not a kill, since glibc and GnuTLS now and then look for a file that they can do without. */
    CLEANUP(seccomp_releasep) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));

    int r = close_standard_streams();
    if (r < 0)
        return error_set(err, r, "cannot open /dev/null: %s", strerror(-r));
    r = filter ? add_rules(filter) : -ENOMEM;
    if (r >= 0)
        r = seccomp_load(filter); /* which sets no_new_privs */
    if (r < 0)
        return error_set(err, r,
                         "cannot install its seccomp filter: %s; a unit's SystemCallFilter= must "
                         "allow seccomp",
                         strerror(-r));
    return 0;
}
