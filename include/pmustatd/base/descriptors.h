/* descriptors.h: passes open files over a Unix socket. */
#pragma once
#include <stddef.h>
#include <sys/types.h>

enum { DESCRIPTORS_MAX = 253 }; /* in one message: the kernel's SCM_MAX_FD */

/* Sends `text`, which is not empty, with copies of at least one fd. Returns 0 or a negative errno. */
int descriptors_send(int socket_fd, const char *text, const int *fds, size_t n_fds);

/* Like recv(), but returns a negative errno. `*n_fds` is the room in `fds`, and becomes the number that came.
 * The caller owns those. */
ssize_t descriptors_receive(int socket_fd, void *bytes, size_t size, int flags, int *fds, size_t *n_fds);
