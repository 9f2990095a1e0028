/* peers.h: asks the kernel who is at the other end of a connection. */
#pragma once
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct peer {
    enum {
        PEER_UNKNOWN,    /* perhaps on this host, with a socket that it has closed or hidden */
        PEER_LOCAL_USER, /* `uid` owns its socket */
        PEER_OTHER_HOST, /* or another network namespace */
    } kind;
    uid_t uid;
};

struct peers {
    int routes_fd, sockets_fd; /* netlink, or -1 */
    /* /proc/net/tcp and tcp6, where sock_diag is a module that cannot be had. They list every socket. */
    FILE *tables[2];
};

/* Opens all that peers_identify() needs, for the life of the process. Returns false if it will not be able to
 * recognise other hosts. */
bool peers_open(struct peers *peers);
struct peer peers_identify(struct peers *peers, int connection_fd);
