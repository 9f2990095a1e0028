/* control.h: the Unix socket over which `pmustatd pause` and `pmustatd reload` reach the daemon.
 *
 * It is a SOCK_SEQPACKET socket. The daemon greets, the client sends one request, and the daemon answers.
 * The greeting and the answer are each CONTROL_OK, or a message that says why not. A pause lasts as long as
 * its connection, so the kernel ends it however the holder dies. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>
#include <systemd/sd-event.h>

#include "pmustatd/base/error.h"

#define CONTROL_DEFAULT_DIRECTORY "/run/pmustatd"
#define CONTROL_DEFAULT_PATH CONTROL_DEFAULT_DIRECTORY "/control.sock"

#define CONTROL_PAUSE "pause"
#define CONTROL_RELOAD "reload"
#define CONTROL_OK "ok"

#define CONTROL_NO_GROUP ((gid_t)-1)

/* The daemon's side. */

struct control_actions {
    void *context;
    /* Called when the first holder comes, before it is answered, and when the last has gone. */
    void (*set_paused)(void *context, bool paused);
    int (*reload)(void *context, struct error *err);
};

struct control;

/* Root and our own user may pause and reload. Members of `group` may pause. A socket that a dead daemon
 * left at `path` is replaced; anything else there is an error. The caller owns *ret. */
int control_new(sd_event *loop, const char *path, gid_t group, struct control_actions actions,
                struct control **ret, struct error *err);
/* Removes the socket, and calls no action. */
void control_free(struct control *control);
DEFINE_CLEANUP(struct control *, control_free);

/* The client's side. */

/* Returns the connection's fd once the daemon has done as asked. -ESRCH means that no daemon listens. */
int control_request(const char *path, const char *request, struct error *err);

/* For both sides. Refuses a path that is empty or too long for a socket. */
int control_address(const char *path, struct sockaddr_un *ret, struct error *err);
