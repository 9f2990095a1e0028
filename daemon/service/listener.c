#include "listener.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <systemd/sd-daemon.h>

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo);

/* Returns the port, or NULL. */
static const char *split_address(const char *address, char host[static NI_MAXHOST])
{
    const char *colon = strrchr(address, ':');
    if (!colon)
        return NULL;

    const char *port = colon + 1;
    if (*port == '\0' || port[strspn(port, "0123456789")] != '\0' || strtoul(port, NULL, 10) > UINT16_MAX)
        return NULL;

    const bool bracketed = address[0] == '[' && colon[-1] == ']';
    const char *start = address + bracketed;
    const size_t length = (size_t)(colon - bracketed - start);
    if (length >= NI_MAXHOST || strcspn(start, bracketed ? "[]" : "[]:/") < length)
        return NULL;
    memcpy(host, start, length);
    host[length] = '\0';
    return port;
}

static int listen_at(const struct addrinfo *address, bool both_families)
{
    const int on = 1, ipv6_only = !both_families;
    CLEANUP(closep) int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0)
        return -errno;
    if (address->ai_family == AF_INET6 &&
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &ipv6_only, sizeof(ipv6_only)) < 0)
        return -errno;
    if (bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
        return -errno;

    return take_fd(&fd);
}

static int listen_at_best(const struct addrinfo *addresses, bool everywhere)
{
    const int families[] = { everywhere ? AF_INET6 : AF_INET, everywhere ? AF_INET : AF_INET6 };
    int r = -EAFNOSUPPORT;

    for (size_t i = 0; i < ARRAY_LEN(families); i++) {
        for (const struct addrinfo *each = addresses; each && r == -EAFNOSUPPORT; each = each->ai_next) {
            if (each->ai_family == families[i])
                r = listen_at(each, everywhere);
        }
    }
    return r;
}

static const char *advice(int code)
{
    switch (code) {
    case -EADDRINUSE:
        return "; stop the program that has the port, or choose another";
    case -EADDRNOTAVAIL:
        return "; use an address of this host, or :PORT for all of them";
    case -EACCES:
        return "; use a port from 1024 up, or pmustatd.socket";
    default:
        return "";
    }
}

int listener_open(const char *address, struct error *err)
{
    const struct addrinfo hints = { .ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
    CLEANUP(freeaddrinfop) struct addrinfo *addresses = NULL;
    char host[NI_MAXHOST];

    const char *port = split_address(address, host);
    if (!port)
        return error_set(err, -EINVAL,
                         "cannot listen on '%s': write it like 127.0.0.1:10380, [::1]:10380 or :10380",
                         address);

    const bool everywhere = host[0] == '\0';
    int r = getaddrinfo(everywhere ? NULL : host, port, &hints, &addresses);
    if (r != 0)
        return error_set(err, -EINVAL, "cannot listen on %s: %s", address, gai_strerror(r));
    r = listen_at_best(addresses, everywhere);
    if (r < 0)
        return error_set(err, r, "cannot listen on %s: %s%s", address, strerror(-r), advice(r));
    return r;
}

int listener_adopt(int fd, struct error *err)
{
    if (sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, 1) <= 0 || fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
        return error_set(err, -EINVAL,
                         "fd %d from systemd is not a listening stream socket; "
                         "the socket unit needs ListenStream= and Accept=no",
                         fd);
    return fd;
}

void listener_name(int fd, char name[static LISTENER_NAME_SIZE])
{
    struct sockaddr_storage address = { 0 };
    socklen_t length = sizeof(address);
    char host[NI_MAXHOST], port[NI_MAXSERV];

    if (getsockname(fd, (struct sockaddr *)&address, &length) < 0 || address.ss_family == AF_UNIX ||
        getnameinfo((struct sockaddr *)&address, length, host, sizeof(host), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        (void)snprintf(name, LISTENER_NAME_SIZE, "localhost");
    else
        (void)snprintf(name, LISTENER_NAME_SIZE, address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
                       port);
}
