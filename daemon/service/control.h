/* control.h: the daemon's side of the control socket. control_client.h has the protocol. */
#pragma once
#include <sys/types.h>
#include <systemd/sd-event.h>

#include "pmustatd/base/cpulist.h"
#include "pmustatd/base/error.h"
#include "pmustatd/serve/trusted_users.h"
#include "shared_text.h"

struct control_actions {
    void *context;
    /* Called with what all holders want together: when one comes, before it is answered, and when one has
     * gone. */
    void (*set_paused)(void *context, bool whole_host, const struct cpulist *cpus);
    int (*reload)(void *context, struct error *err);
    /* Gives us a reference to the text of /metrics, or NULL. */
    struct shared_text *(*metrics)(void *context, bool fresh);
    const struct trusted_users *trusted_users;
    /* Whether HTTP clients need a password or a certificate, which this socket must not get round. */
    bool (*needs_login)(void *context);
};

struct control;

/* Root and our own user may pause and reload, and members of `group`, unless it is -1, may pause. These get
 * fresh metrics, and anyone else what HTTP gives them without a login. The caller owns *ret. */
int control_new(sd_event *loop, const char *path, gid_t group, struct control_actions actions,
                struct control **ret, struct error *err);
/* Removes the socket, and calls no action. */
void control_free(struct control *control);
DEFINE_CLEANUP(struct control *, control_free);
