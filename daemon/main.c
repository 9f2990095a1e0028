/* main.c: picks the command. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/suggest.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *about;
} commands[] = {
    { "why", command_why, "say what holds the CPUs back, and what to try" },
    { "check", command_check, "validate the config, and print its plan" },
    { "list", command_list, "list event names" },
    { "encode", command_encode, "print the codes of events" },
    { "import", command_import, "print the config for a LIKWID group or a plan file" },
    { "doctor", command_doctor, "say what this host can measure, and what stands in the way" },
    { "report", command_report, "print the totals of a job or a cgroup" },
    { "pause", command_pause, "free the counters while a command runs" },
    { "reload", command_reload, "make the daemon read its config again, and report the result" },
    { "verify", command_verify, "run loops of known instruction and FLOP counts, and compare" },
};

static int print_help(void)
{
    int status = command_daemon(2, (char *[]){ "pmustatd", "--help", NULL });

    (void)puts("\nCommands, each with its own --help:");
    for (size_t i = 0; i < ARRAY_LEN(commands); i++)
        (void)printf("  %-10s%s\n", commands[i].name, commands[i].about);
    return status;
}

static int run_command(int argc, char **argv)
{
    struct suggestions suggestions = { .word = argv[0] };

    for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0)
            return commands[i].run(argc, argv);
        suggestions_offer(&suggestions, commands[i].name);
    }
    if (suggestions.n > 0)
        log_error("unknown command '%s'; did you mean '%s'?", argv[0], suggestions.nearest[0]);
    else if (strpbrk(argv[0], "./"))
        log_error("unknown command '%s'; a config is given as --config.file %s", argv[0], argv[0]);
    else
        log_error("unknown command '%s'; pmustatd --help lists the commands", argv[0]);
    return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return command_daemon(argc, argv);
    if (strcmp(argv[1], "help") == 0 && argc > 2)
        return run_command(2, (char *[]){ argv[2], "--help", NULL });
    if (strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        return print_help();
    return argv[1][0] == '-' ? command_daemon(argc, argv) : run_command(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);

    /* `pmustatd import plan > config` on a full disk must not pass for a success. */
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_error("cannot write the output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
