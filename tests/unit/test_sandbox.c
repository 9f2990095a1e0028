/* The HTTP process's seccomp filter, tried in a child of the test. */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "serve/sandbox.h"
#include "unit/support/suite.h"

static pid_t parent;
static int pair[2];

/* Each is harmless, and returns whether it worked. */

static bool open_a_file(void)
{
    return open("/dev/null", O_RDONLY) >= 0;
}

static bool make_a_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET, 0) >= 0;
}

static bool connect_a_socket(void)
{
    return connect(pair[0], &(struct sockaddr){ .sa_family = AF_UNSPEC }, sizeof(struct sockaddr)) == 0;
}

static bool signal_the_parent(void)
{
    return kill(parent, 0) == 0 || tgkill(parent, parent, 0) == 0 ||
           sigqueue(parent, 0, (union sigval){ 0 }) == 0;
}

static bool direct_signals_at_the_parent(void)
{
    return fcntl(pair[0], F_SETOWN, parent) == 0;
}

static bool see_the_parents_limits(void)
{
    return prlimit(parent, RLIMIT_NOFILE, NULL, &(struct rlimit){ 0 }) == 0;
}

static bool start_a_process(void)
{
    const pid_t child = fork();

    if (child == 0)
        _exit(0);
    return child > 0;
}

static bool map_code(void)
{
    return mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static bool connect_by_sending(void)
{
    return send(pair[0], "", 1, MSG_FASTOPEN) == 1;
}

static bool send_a_byte(void)
{
    return send(pair[0], "", 1, MSG_NOSIGNAL) == 1;
}

static bool map_memory(void)
{
    return mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static const struct {
    bool (*attempt)(void);
    bool allowed;
} cases[] = {
    { open_a_file, false },
    { make_a_socket, false },
    { connect_a_socket, false },
    { signal_the_parent, false },
    { direct_signals_at_the_parent, false },
    { see_the_parents_limits, false },
    { start_a_process, false },
    { map_code, false },
    { connect_by_sending, false },
    { send_a_byte, true },
    { map_memory, true },
};

/* The child stays the test's user, as the HTTP process does under DynamicUser=. */
static bool works(bool (*attempt)(void), bool confined)
{
    struct error err;
    int status = 0;

    parent = getpid();
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), 0);
    const pid_t child = fork();
    if (child == 0)
        syscall(SYS_exit_group, confined && sandbox_close(&err) < 0 ? 2 : attempt());
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) < 2, "the child ended with %#x", status);
    return WEXITSTATUS(status);
}

START_TEST(only_what_serving_needs_is_left)
{
    ck_assert(works(cases[_i].attempt, false));
    ck_assert_int_eq(works(cases[_i].attempt, true), cases[_i].allowed);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_what_serving_needs_is_left, 0, ARRAY_LEN(cases));
}
