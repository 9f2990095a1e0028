/* listener.h: listening sockets. */
#pragma once
#include <netdb.h>

#include "pmustatd/base/error.h"

enum { LISTENER_NAME_SIZE = NI_MAXHOST + NI_MAXSERV + 3 };

/* Listens on HOST:PORT, [HOST]:PORT or :PORT. The last is every address, of IPv4 and IPv6. A name stands
 * for its first IPv4 address, if it has one. Returns a non-blocking fd, or a negative errno. */
int listener_open(const char *address, struct error *err);
/* Checks a socket from systemd, and makes it non-blocking. Returns `fd`, or a negative errno. */
int listener_adopt(int fd, struct error *err);
/* HOST:PORT, as in a URL. */
void listener_name(int fd, char name[static LISTENER_NAME_SIZE]);
