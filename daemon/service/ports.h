/* ports.h: the addresses at which the daemon listens, from systemd, the flags or the config. */
#pragma once
#include "pmustatd/config/config.h"
#include "pmustatd/serve/channel.h"

/* A zeroed struct has none. */
struct ports {
    int fds[CHANNEL_MAX_LISTENERS];
    size_t n;
    bool by_config;
};

/* `flags` are the values of --web.listen-address. Close the ports after a failure too. */
int ports_open(struct ports *ports, const char *const *flags, size_t n_flags, const struct config *config,
               struct error *err);
void ports_close(struct ports *ports);
/* Logs each URL, with the real port where 0 was asked for. */
void ports_log(const struct ports *ports, bool tls);

/* Refuses a change of `listen`. A reload that succeeded and left an address open that the file no longer
 * names would be a trap. */
int ports_check_same_addresses(const struct config *running, const struct config *next, struct error *err);
