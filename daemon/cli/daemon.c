/* daemon.c: `pmustatd` with no command. */
#include <ctype.h>
#include <grp.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/config/config.h"
#include "pmustatd/serve/channel.h"
#include "pmustatd/serve/http_process.h"
#include "pmustatd/service/control_client.h"
#include "pmustatd/service/service.h"

/* As for chown(1), a name comes before a number. */
static int find_group(const char *text, gid_t *ret)
{
    const struct group *group = getgrnam(text);
    char *end = NULL;
    unsigned long long number = strtoull(text, &end, 10);

    if (!group && (!isdigit((unsigned char)*text) || *end || number >= CONTROL_NO_GROUP))
        return -ENOENT;
    *ret = group ? group->gr_gid : (gid_t)number;
    return 0;
}

int command_daemon(int argc, char **argv)
{
    struct option_values config_file = { 0 }, listen = { 0 }, web_config_file = { 0 }, socket = { 0 },
                         group = { 0 }, log_level = { 0 }, version = { 0 }, watch = { 0 };
    const struct option_spec specs[] = {
        { "config.file", "FILE", "the config (default: " CONFIG_DEFAULT_PATH " if it exists)", &config_file },
        { "config.watch", NULL, "reload when the config or the web config changes", &watch },
        { "web.listen-address", "HOST:PORT", "serve here instead of at the config's `listen`; repeatable",
          &listen },
        { "web.config.file", "FILE", "TLS and passwords, in the exporter-toolkit format", &web_config_file },
        { "control.socket", "PATH", "the socket for commands (default: " CONTROL_DEFAULT_PATH ")", &socket },
        { "control.group", "GROUP", "a group whose members may pause too, and get fresh counts", &group },
        { "log.level", "LEVEL", "debug, info (the default), warn or error", &log_level },
        { "version", NULL, "show the version", &version },
    };
    const struct command_spec command = {
        .usage = "[OPTION]...\n   or: pmustatd COMMAND [ARGUMENT]...",
        .about = "Reads the CPUs' performance counters, and serves FLOPS, IPC and top-down to Prometheus.",
        .options = specs,
        .n_options = ARRAY_LEN(specs),
    };
    enum log_level level = LOG_LEVEL_INFO;
    struct error err;
    int status = 0;

    if (argc == 1 && strcmp(argv[0], HTTP_PROCESS_NAME) == 0)
        http_process_run();
    if (options_parse(&command, argc, argv, &status) < 0)
        return status;
    if (version.last) {
        (void)puts("pmustatd " PMUSTATD_VERSION);
        return EXIT_SUCCESS;
    }
    if (log_level.last && log_level_parse(log_level.last, &level) < 0) {
        log_error("--log.level is '%s'; it must be debug, info, warn or error", log_level.last);
        return EXIT_USAGE;
    }
    log_setup(level);
    log_never_wait();

    struct service_options options = {
        .config_file = config_file.last,
        /* Prometheus's exporters take an empty value for none, and deployment templates rely on it. */
        .web_config_file = web_config_file.last && *web_config_file.last ? web_config_file.last : NULL,
        .watch_config = watch.last != NULL,
        .listen = listen.all,
        .n_listen = listen.n,
        .control_socket = socket.last,
        .control_group = CONTROL_NO_GROUP,
    };
    if (group.last && find_group(group.last, &options.control_group) < 0) {
        log_error("--control.group is '%s', but there is no such group; make it with groupadd", group.last);
        return EXIT_FAILURE;
    }
    if (service_run(&options, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
