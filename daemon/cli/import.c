/* import.c: `pmustatd import`. */
#include <stdio.h>

#include "commands.h"
#include "options.h"
#include "pmustatd/base/file.h"
#include "pmustatd/base/log.h"
#include "pmustatd/config/plan_file.h"
#include "target.h"

int command_import(int argc, char **argv)
{
    const struct command_spec command = {
        .usage = "import PLAN",
        .about = "Prints the config for a plan file, whose lines read index;event;name;groups.",
        .min_operands = 1,
        .max_operands = 1,
    };
    CLEANUP(buffer_release) struct buffer plan = { 0 };
    CLEANUP(buffer_release) struct buffer config = { 0 };
    CLEANUP(target_release) struct target target = { 0 };
    struct error err;
    int status = 0;

    const int first = options_parse(&command, argc, argv, &status);
    if (first < 0)
        return status;
    if (file_read(argv[first], PLAN_FILE_MAX_BYTES, &plan, &err) < 0 ||
        target_open(&target, (struct catalog_list){ 0 }, &err) < 0 ||
        plan_file_convert(plan.data, plan.length, argv[first], target.resolver, &config, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    (void)fputs(config.data, stdout);
    return EXIT_SUCCESS;
}
