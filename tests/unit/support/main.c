#include <stdlib.h>
#include <string.h>

#include "pmustatd/base/log.h"
#include "unit/support/suite.h"

/* Only there to end a hang: sanitizers on a busy machine are slow. */
enum { TIMEOUT_SECONDS = 900 };

int main(int argc, char **argv)
{
    const char *name = argc > 0 ? basename(argv[0]) : "tests";
    Suite *suite = suite_create(name);
    TCase *tests = tcase_create(name);

    log_setup(getenv("PMUSTATD_TEST_LOG") ? LOG_LEVEL_DEBUG : LOG_LEVEL_NONE);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int n_failed = srunner_ntests_failed(runner), n_run = srunner_ntests_run(runner);
    srunner_free(runner);
    return n_run > 0 && n_failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
