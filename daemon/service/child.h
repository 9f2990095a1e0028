/* child.h: starts and ends one HTTP process. */
#pragma once
#include <sys/types.h>

#include "pmustatd/serve/channel.h"

/* What each HTTP process is given. The listening sockets wait in a message that we have sent to ourselves, so
 * that the port stays open between two of them, and yet is no fd of a process with privileges. */
struct inheritance {
    int parcel_fd;
    size_t n_fds;
    struct channel_board *board;
};

/* Release it after a failure too. */
int inheritance_open(struct inheritance *inheritance, const int *listeners, size_t n_listeners);
void inheritance_release(struct inheritance *inheritance);

/* Returns our end of the channel, or a negative errno. The child waits for child_bequeath(). */
int child_start(pid_t *ret_pid);
int child_bequeath(int channel_fd, const struct inheritance *inheritance);
void child_kill(pid_t pid);
