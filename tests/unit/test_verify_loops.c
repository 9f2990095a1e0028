/* Each loop that this CPU can run is single-stepped, so the kernel counts its instructions for us. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "cli/verify_loops.h"
#include "pmustatd/base/cleanup.h"
#include "unit/support/suite.h"

static long count_steps(const struct verify_loop *loop, uint64_t n_iterations)
{
    long n_steps = 0;
    int status = 0;

    pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        pid_t self = getpid();

        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && kill(self, SIGSTOP) == 0) {
            loop->run(n_iterations);
            (void)kill(self, SIGSTOP);
        }
        _exit(EXIT_FAILURE);
    }

    ck_assert_int_eq(waitpid(child, &status, 0), child);
    do {
        ck_assert_int_eq(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
        ck_assert_int_eq(waitpid(child, &status, 0), child);
        n_steps++;
    } while (WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
    (void)kill(child, SIGKILL);
    (void)waitpid(child, NULL, 0);

    ck_assert_msg(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP, "%s: status %#x", loop->name, status);
    return n_steps;
}

START_TEST(an_iteration_takes_the_stated_instructions)
{
    struct verify_loop loops[VERIFY_MAX_LOOPS];
    size_t n_loops = verify_loops(loops);

    ck_assert_uint_ge(n_loops, 5);
    for (size_t i = 0; i < n_loops; i++) {
        if (loops[i].category)
            continue;
        long n_steps = count_steps(&loops[i], 4) - count_steps(&loops[i], 1);

        ck_assert_msg(n_steps == 3L * loops[i].instructions, "%s: %ld steps", loops[i].name, n_steps);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_iteration_takes_the_stated_instructions);
}
