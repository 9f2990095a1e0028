/* options.h: the flags of a command, and its --help. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum { OPTION_MAX_VALUES = 32 };

/* What was given for one flag, as --name VALUE or --name=VALUE. The strings are argv's. */
struct option_values {
    const char *last; /* NULL if the flag was not given; "" for a flag without a value */
    const char *all[OPTION_MAX_VALUES];
    size_t n;
};

struct option_spec {
    const char *name;       /* without the dashes */
    const char *value_name; /* NULL for a flag without a value */
    const char *help;
    struct option_values *values; /* zeroed by the caller */
};

struct command_spec {
    const char *usage; /* after "pmustatd ", such as "encode [OPTION]... SPEC..." */
    const char *about;
    const struct option_spec *options;
    size_t n_options;
    int min_operands, max_operands; /* a negative maximum is no limit */
    bool operands_end_options;      /* for operands that are a command with flags of its own */
};

/* Returns the index in argv of the first operand. Otherwise it has printed the help or a complaint,
 * and returns -1 with the exit status in *ret_status. */
int options_parse(const struct command_spec *command, int argc, char **argv, int *ret_status);
