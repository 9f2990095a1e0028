#include "options.h"

#include <assert.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>

#include "commands.h"
#include "pmustatd/base/cleanup.h"

enum { MAX_OPTIONS = 16, FIRST_OPTION = 256 };

static void print_help(const struct command_spec *command)
{
    (void)printf("Usage: pmustatd %s\n\n%s\n\nOptions:\n", command->usage, command->about);
    for (size_t i = 0; i < command->n_options; i++) {
        const struct option_spec *option = &command->options[i];
        char flag[64];

        (void)snprintf(flag, sizeof(flag), "--%s %s", option->name,
                       option->value_name ? option->value_name : "");
        (void)printf("  %-32s%s\n", flag, option->help);
    }
    (void)printf("  %-32s%s\n", "-h, --help", "show this help");
}

PRINTF_LIKE(2) static int complain(const struct command_spec *command, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)fputs("error: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fprintf(stderr, "\nUsage: pmustatd %s\nAdd --help for the options.\n", command->usage);
    va_end(arguments);
    return -1;
}

int options_parse(const struct command_spec *command, int argc, char **argv, int *ret_status)
{
    struct option table[MAX_OPTIONS + 2] = { { "help", no_argument, NULL, 'h' } };

    assert(command->n_options <= MAX_OPTIONS);
    for (size_t i = 0; i < command->n_options; i++) {
        int has_value = command->options[i].value_name ? required_argument : no_argument;
        table[i + 1] = (struct option){ command->options[i].name, has_value, NULL, FIRST_OPTION + (int)i };
    }

    *ret_status = EXIT_USAGE;
    optind = 0;
    for (int c;
         (c = getopt_long(argc, argv, command->operands_end_options ? "+:h" : ":h", table, NULL)) != -1;) {
        if (c == 'h') {
            print_help(command);
            *ret_status = EXIT_SUCCESS;
            return -1;
        }
        if (c == ':')
            return complain(command, "%s needs a value", argv[optind - 1]);
        if (c < FIRST_OPTION && optopt > 0 && optopt < FIRST_OPTION)
            return complain(command, "unknown option -%c", optopt);
        if (c < FIRST_OPTION)
            return complain(command, "unknown option %s", argv[optind - 1]);

        const struct option_spec *option = &command->options[c - FIRST_OPTION];
        if (option->values->n == OPTION_MAX_VALUES)
            return complain(command, "--%s is given more than %d times", option->name, OPTION_MAX_VALUES);
        option->values->last = option->values->all[option->values->n++] = optarg ? optarg : "";
    }

    if (argc - optind < command->min_operands)
        return complain(command, "an argument is missing");
    if (command->max_operands >= 0 && argc - optind > command->max_operands)
        return complain(command, "unexpected argument '%s'", argv[optind + command->max_operands]);
    return optind;
}
