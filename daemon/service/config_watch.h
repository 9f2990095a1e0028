/* config_watch.h: --config.watch, which sends us SIGHUP when the config or the web config has changed. */
#pragma once
#include <sys/stat.h>
#include <systemd/sd-event.h>

#include "pmustatd/service/service.h"

struct config_watch {
    struct watched_file {
        const char *path;
        struct stat seen; /* all 0 while the file is missing */
    } files[2];
    bool changed;
};

/* Call it before the files are first read, so that no change is missed. `watch` must last as long as `loop`.
 */
int config_watch_start(struct config_watch *watch, sd_event *loop, const struct service_options *options,
                       struct error *err);
