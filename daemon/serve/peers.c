#include "peers.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>

#include "pmustatd/base/cleanup.h"

/* One end of a TCP connection. IPv4 is held as it is mapped into IPv6. */
struct endpoint {
    struct in6_addr address;
    in_port_t port;
    uint32_t interface;
};

static struct endpoint endpoint_of(const struct sockaddr_storage *address)
{
    const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)address;
    const struct sockaddr_in *v4 = (const struct sockaddr_in *)address;

    if (address->ss_family == AF_INET6)
        return (struct endpoint){ v6->sin6_addr, v6->sin6_port, v6->sin6_scope_id };
    return (struct endpoint){ .address.s6_addr32 = { 0, 0, htonl(0xffff), v4->sin_addr.s_addr },
                              .port = v4->sin_port };
}

static uint8_t family_of(const struct endpoint *end)
{
    return IN6_IS_ADDR_V4MAPPED(&end->address) ? AF_INET : AF_INET6;
}

/* Returns the number of bytes. */
static size_t copy_address(uint32_t target[static 4], const struct endpoint *end)
{
    const size_t size = family_of(end) == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);

    memcpy(target, end->address.s6_addr + sizeof(end->address) - size, size);
    return size;
}

/* The kernel has answered by the time that send() returns. What does not fit into `body` is dropped. */
static bool ask_kernel(int fd, const struct nlmsghdr *question, int expected_type, void *body, size_t size)
{
    _Alignas(struct nlmsghdr) char answer[NLMSG_SPACE(sizeof(struct inet_diag_msg))];
    struct sockaddr_nl sender = { 0 };
    ssize_t length = send(fd, question, question->nlmsg_len, 0);

    while (length >= 0) {
        length = recvfrom(fd, answer, sizeof(answer), MSG_DONTWAIT, (struct sockaddr *)&sender,
                          &(socklen_t){ sizeof(sender) });
        if (sender.nl_pid == 0)
            break;
    }
    if (length < (ssize_t)NLMSG_LENGTH(size) || ((struct nlmsghdr *)answer)->nlmsg_type != expected_type)
        return false;
    memcpy(body, answer + NLMSG_HDRLEN, size);
    return true;
}

struct socket_question {
    struct nlmsghdr header;
    struct inet_diag_req_v2 body;
};

/* Lists no sockets at all. A lookup would say ENOENT both for no socket and for no module. */
static bool knows_tcp(int fd)
{
    const struct socket_question question = {
        { sizeof(question), SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
        { .sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP },
    };
    int error = 0;

    return ask_kernel(fd, &question.header, NLMSG_DONE, &error, sizeof(error)) && error == 0;
}

bool peers_open(struct peers *peers)
{
    *peers = (struct peers){ .routes_fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE),
                             .sockets_fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG) };
    if (!knows_tcp(peers->sockets_fd)) {
        closep(&peers->sockets_fd);
        peers->sockets_fd = -1;
        peers->tables[0] = fopen("/proc/self/net/tcp", "r");
        peers->tables[1] = fopen("/proc/self/net/tcp6", "r");
    }
    return peers->routes_fd >= 0;
}

/* A socket that its owner has closed has no inode, and is listed as root's. */
static struct peer owner(uid_t uid, unsigned long inode)
{
    return (struct peer){ inode != 0 ? PEER_LOCAL_USER : PEER_UNKNOWN, uid };
}

static bool look_up_socket(int fd, const struct endpoint *theirs, const struct endpoint *ours,
                           struct peer *ret)
{
    struct socket_question question = {
        { sizeof(question), SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
        { .sdiag_family = family_of(theirs),
          .sdiag_protocol = IPPROTO_TCP,
          .id = { .idiag_sport = theirs->port,
                  .idiag_dport = ours->port,
                  .idiag_if = theirs->interface,
                  .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
    };
    struct inet_diag_msg found;

    (void)copy_address(question.body.id.idiag_src, theirs);
    (void)copy_address(question.body.id.idiag_dst, ours);
    /* Failing a connection, inet_lookup() gives whoever listens on the peer's port. */
    if (!ask_kernel(fd, &question.header, SOCK_DIAG_BY_FAMILY, &found, sizeof(found)) ||
        found.idiag_state == TCP_LISTEN)
        return false;
    *ret = owner(found.idiag_uid, found.idiag_inode);
    return true;
}

static char *spell_endpoint(char *text, const struct endpoint *end, int family)
{
    *text++ = ' ';
    for (size_t i = family == AF_INET ? 3 : 0; i < 4; i++)
        text += sprintf(text, "%08X", end->address.s6_addr32[i]);
    return text + sprintf(text, ":%04X", ntohs(end->port));
}

static bool search_table(FILE *table, int family, const struct endpoint *theirs, const struct endpoint *ours,
                         struct peer *ret)
{
    char wanted[96], line[256];
    int uid_offset = 0;

    if (!table)
        return false;
    (void)spell_endpoint(spell_endpoint(wanted, theirs, family), ours, family);
    /* Without the flush, stdio could rewind within the buffer that it has read before. */
    (void)fflush(table);
    rewind(table);
    while (fgets(line, sizeof(line), table)) {
        char *rest = strstr(line, wanted);

        if (!rest)
            continue;
        /* Two addresses, the state, the queues, the timer and the retransmissions. */
        (void)sscanf(rest, "%*s %*s %*s %*s %*s %*s%n", &uid_offset);
        const uid_t uid = (uid_t)strtoul(rest + uid_offset, &rest, 10);
        (void)strtoul(rest, &rest, 10); /* the timeout */
        *ret = owner(uid, strtoul(rest, NULL, 10));
        return true;
    }
    return false;
}

/* Finding no socket proves nothing: a local one may be gone, or be bound to a device. */
static bool is_elsewhere(int fd, const struct endpoint *theirs)
{
    struct {
        struct nlmsghdr header;
        struct rtmsg body;
        struct rtattr interface_header;
        uint32_t interface;
        struct rtattr address_header;
        uint32_t address[4];
    } question = { .header = { .nlmsg_type = RTM_GETROUTE, .nlmsg_flags = NLM_F_REQUEST },
                   .body.rtm_family = family_of(theirs),
                   .interface_header = { RTA_LENGTH(sizeof(uint32_t)), RTA_OIF },
                   .interface = theirs->interface };
    const size_t size = copy_address(question.address, theirs);
    struct rtmsg route;

    question.address_header = (struct rtattr){ (unsigned short)RTA_LENGTH(size), RTA_DST };
    question.header.nlmsg_len = (uint32_t)(sizeof(question) - sizeof(question.address) + size);
    return ask_kernel(fd, &question.header, RTM_NEWROUTE, &route, sizeof(route)) &&
           route.rtm_type == RTN_UNICAST;
}

static struct peer identify_over_tcp(struct peers *peers, struct endpoint theirs, struct endpoint ours)
{
    struct peer peer = { PEER_UNKNOWN, 0 };

    if (peers->sockets_fd >= 0 && look_up_socket(peers->sockets_fd, &theirs, &ours, &peer))
        return peer;
    if (is_elsewhere(peers->routes_fd, &theirs))
        return (struct peer){ PEER_OTHER_HOST, 0 };
    if (family_of(&theirs) != AF_INET || !search_table(peers->tables[0], AF_INET, &theirs, &ours, &peer))
        (void)search_table(peers->tables[1], AF_INET6, &theirs, &ours, &peer);
    return peer;
}

struct peer peers_identify(struct peers *peers, int connection_fd)
{
    const struct peer unknown = { PEER_UNKNOWN, 0 };
    struct sockaddr_storage theirs = { 0 }, ours = { 0 };
    struct ucred credentials;

    if (getpeername(connection_fd, (struct sockaddr *)&theirs, &(socklen_t){ sizeof(theirs) }) < 0 ||
        getsockname(connection_fd, (struct sockaddr *)&ours, &(socklen_t){ sizeof(ours) }) < 0)
        return unknown;
    if (ours.ss_family == AF_INET || ours.ss_family == AF_INET6)
        return identify_over_tcp(peers, endpoint_of(&theirs), endpoint_of(&ours));
    if (ours.ss_family == AF_UNIX && getsockopt(connection_fd, SOL_SOCKET, SO_PEERCRED, &credentials,
                                                &(socklen_t){ sizeof(credentials) }) == 0)
        return (struct peer){ PEER_LOCAL_USER, credentials.uid };
    return unknown;
}
