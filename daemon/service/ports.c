#include "ports.h"

#include <string.h>
#include <systemd/sd-daemon.h>

#include "listener.h"
#include "pmustatd/base/log.h"

int ports_open(struct ports *ports, const char *const *flags, size_t n_flags, const struct config *config,
               struct error *err)
{
    const int n_passed = sd_listen_fds(0);

    if (n_passed < 0)
        return error_set(err, n_passed, "cannot take the sockets that LISTEN_FDS names: %s",
                         strerror(-n_passed));
    if (n_passed > 0 && n_flags > 0)
        log_warn("--web.listen-address is not used, since systemd has passed sockets");
    ports->by_config = n_passed == 0 && n_flags == 0;

    const size_t n = n_passed > 0 ? (size_t)n_passed : ports->by_config ? config->n_listen : n_flags;
    if (n > CHANNEL_MAX_LISTENERS)
        return error_set(err, -E2BIG, "%zu listening sockets are more than the limit of %d", n,
                         CHANNEL_MAX_LISTENERS);
    for (size_t i = 0; i < n; i++) {
        const int fd = n_passed > 0
                           ? listener_adopt(SD_LISTEN_FDS_START + (int)i, err)
                           : listener_open(ports->by_config ? config->listen[i].text : flags[i], err);
        if (fd < 0)
            return fd;
        ports->fds[ports->n++] = fd;
    }
    return 0;
}

void ports_close(struct ports *ports)
{
    while (ports->n > 0)
        (void)close(ports->fds[--ports->n]);
}

void ports_log(const struct ports *ports, bool tls)
{
    char name[LISTENER_NAME_SIZE];

    FOREACH(fd, ports->fds, ports->n) {
        listener_name(*fd, name);
        log_info("listening on %s://%s/metrics", tls ? "https" : "http", name);
    }
}

static const struct config_text *address_missing_from(const struct config *config, const struct config *other)
{
    for (size_t i = 0; i < config->n_listen; i++) {
        bool found = false;

        for (size_t j = 0; j < other->n_listen && !found; j++)
            found = strcmp(config->listen[i].text, other->listen[j].text) == 0;
        if (!found)
            return &config->listen[i];
    }
    return NULL;
}

int ports_check_same_addresses(const struct config *running, const struct config *next, struct error *err)
{
    const struct config_text *added = address_missing_from(next, running);
    const struct config_text *removed = address_missing_from(running, next);

    if (!added && !removed)
        return 0;
    return error_at(err, -EINVAL, added ? added->where : (struct location){ .file = next->path },
                    "'listen' %s %s, which takes a restart and not a reload", added ? "gains" : "loses",
                    added ? added->text : removed->text);
}
