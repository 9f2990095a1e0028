#include "pmustatd/base/descriptors.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>

int descriptors_send(int socket_fd, const char *text, const int *fds, size_t n_fds)
{
    _Alignas(struct cmsghdr) char space[CMSG_SPACE(DESCRIPTORS_MAX * sizeof(int))] = { 0 };
    const struct msghdr message = { .msg_iov = &(struct iovec){ (void *)text, strlen(text) },
                                    .msg_iovlen = 1,
                                    .msg_control = space,
                                    .msg_controllen = CMSG_SPACE(n_fds * sizeof(int)) };
    struct cmsghdr *header = (struct cmsghdr *)space;

    assert(n_fds > 0 && n_fds <= DESCRIPTORS_MAX);
    header->cmsg_len = CMSG_LEN(n_fds * sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), fds, n_fds * sizeof(int));
    return sendmsg(socket_fd, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

ssize_t descriptors_receive(int socket_fd, void *bytes, size_t size, int flags, int *fds, size_t *n_fds)
{
    _Alignas(struct cmsghdr) char space[CMSG_SPACE(DESCRIPTORS_MAX * sizeof(int))];
    /* CMSG_SPACE's padding would make room for one more fd than the caller has. */
    struct msghdr message = { .msg_iov = &(struct iovec){ bytes, size },
                              .msg_iovlen = 1,
                              .msg_control = space,
                              .msg_controllen = CMSG_LEN(*n_fds * sizeof(int)) };

    assert(*n_fds <= DESCRIPTORS_MAX);
    *n_fds = 0;
    const ssize_t length = recvmsg(socket_fd, &message, flags | MSG_CMSG_CLOEXEC);
    if (length < 0)
        return -errno;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        *n_fds = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(fds, CMSG_DATA(header), *n_fds * sizeof(int));
    }
    return length;
}
