/* control_socket.h: the control socket's file. Without it `pause --if-running` would take us for gone, so it
 * is put back when it is removed. */
#pragma once
#include <stdbool.h>
#include <sys/un.h>
#include <systemd/sd-event.h>

#include "pmustatd/base/error.h"

/* Set the first three fields, and zero the rest. */
struct control_socket {
    sd_event *loop;
    sd_event_io_handler_t on_connection;
    void *context;

    struct sockaddr_un address;
    dev_t device;
    ino_t inode; /* of the file that we made; 0 before that */
    sd_event_source *listener, *watch, *timer;
    bool missing;
};

/* A socket that a dead daemon left at `path` is replaced; anything else there is an error. Close it after a
 * failure too. */
int control_socket_open(struct control_socket *file, const char *path, struct error *err);
void control_socket_close(struct control_socket *file);
