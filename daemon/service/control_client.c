#include "pmustatd/service/control_client.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "pmustatd/base/descriptors.h"

enum { PATIENCE_SECONDS = 60 };

int control_address(const char *path, struct sockaddr_un *ret, struct error *err)
{
    size_t length = strlen(path);

    if (length == 0 || length >= sizeof(ret->sun_path))
        return error_set(err, -EINVAL, "the control socket's path must be 1 to %zu bytes long, not %zu: '%s'",
                         sizeof(ret->sun_path) - 1, length, path);
    *ret = (struct sockaddr_un){ .sun_family = AF_UNIX };
    memcpy(ret->sun_path, path, length + 1);
    return 0;
}

static int cannot_reach(const char *path, int code, struct error *err)
{
    if (code == ENOENT || code == ECONNREFUSED)
        return error_set(err, -ESRCH, "no daemon listens on %s; start it, or give its --control.socket",
                         path);
    if (code == EAGAIN)
        return error_set(err, -ETIMEDOUT, "the daemon at %s did not answer within %d s", path,
                         PATIENCE_SECONDS);
    return error_set(err, -EIO, "cannot reach the daemon at %s: %s", path, strerror(code));
}

static int await_ok(int fd, const char *path, struct error *err)
{
    char answer[sizeof(err->message)];
    ssize_t length = TEMP_FAILURE_RETRY(recv(fd, answer, sizeof(answer) - 1, 0));

    if (length < 0)
        return cannot_reach(path, errno, err);
    if (length == 0)
        return cannot_reach(path, ECONNRESET, err);
    answer[length] = '\0';
    return strcmp(answer, CONTROL_OK) == 0 ? 0 : error_set(err, -EPERM, "%s", answer);
}

int control_request(const char *path, const char *request, struct error *err)
{
    const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
    struct sockaddr_un address;

    int r = control_address(path, &address, err);
    if (r < 0)
        return r;
    CLEANUP(closep) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
        connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
        return cannot_reach(path, errno, err);
    r = await_ok(fd, path, err);
    if (r < 0)
        return r;
    if (send(fd, request, strlen(request), MSG_NOSIGNAL) < 0)
        return cannot_reach(path, errno, err);
    r = await_ok(fd, path, err);
    return r < 0 ? r : take_fd(&fd);
}

int control_pause_until_exit(int connection, pid_t pid)
{
    CLEANUP(closep) int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

    return pidfd < 0 ? -errno : descriptors_send(connection, CONTROL_UNTIL_EXIT, &pidfd, 1);
}

int control_fetch_metrics(const char *path, struct buffer *out, bool *ret_fresh, struct error *err)
{
    CLEANUP(closep) int fd = control_request(path, CONTROL_METRICS, err);
    struct control_metrics_head head = { 0 };
    char packet[CONTROL_PACKET_BYTES];

    if (fd < 0)
        return fd;
    ssize_t length = TEMP_FAILURE_RETRY(recv(fd, &head, sizeof(head), 0));
    for (size_t done = 0; length > 0 && done < head.length; done += (size_t)length) {
        length = TEMP_FAILURE_RETRY(recv(fd, packet, sizeof(packet), 0));
        buffer_append(out, packet, length > 0 ? (size_t)length : 0);
    }
    if (length <= 0)
        return cannot_reach(path, length < 0 ? errno : ECONNRESET, err);
    if (out->failed)
        return error_oom(err);
    *ret_fresh = head.fresh;
    return 0;
}
