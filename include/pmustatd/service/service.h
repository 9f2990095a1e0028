/* service.h: the daemon: its start, its loop, and its reloads. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "pmustatd/base/error.h"

#define CONTROL_NO_GROUP ((gid_t)-1)

/* The daemon's flags. A string is NULL where its flag was not given. */
struct service_options {
    const char *config_file, *web_config_file;
    bool watch_config;
    const char *const *listen; /* replaces the config's `listen` */
    size_t n_listen;
    const char *control_socket;
    gid_t control_group; /* or CONTROL_NO_GROUP */
};

/* Runs until SIGTERM or SIGINT, and leaves these and SIGHUP blocked. */
int service_run(const struct service_options *options, struct error *err);
