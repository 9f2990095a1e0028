/* reload.c: `pmustatd reload`. Unlike SIGHUP, it waits for the outcome and reports it. */
#include "commands.h"
#include "options.h"
#include "pmustatd/base/log.h"
#include "pmustatd/service/control_client.h"

int command_reload(int argc, char **argv)
{
    struct option_values socket = { 0 };
    const struct option_spec specs[] = {
        { "control.socket", "PATH", "the daemon's socket (default: " CONTROL_DEFAULT_PATH ")", &socket },
    };
    const struct command_spec command = {
        .usage = "reload [OPTION]...",
        .about = "Makes the daemon read its config, catalogs and web config again.\n"
                 "If the daemon refuses them, it goes on as before, and this command fails with the reason.",
        .options = specs,
        .n_options = ARRAY_LEN(specs),
    };
    struct error err;
    int status = 0;

    if (options_parse(&command, argc, argv, &status) < 0)
        return status;
    log_setup(LOG_LEVEL_INFO);

    const char *path = socket.last ? socket.last : CONTROL_DEFAULT_PATH;
    CLEANUP(closep) int fd = control_request(path, CONTROL_RELOAD, &err);
    if (fd < 0) {
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
