#include "pmustatd/base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

/* A pipe is waited for in steps, so that one that trickles runs out of patience as a silent one does. */
enum { CHUNK = 65536, WAIT_STEP_MSEC = 10, MAX_WAIT_STEPS = 80 };

static int cannot_read(const char *path, struct error *err)
{
    int code = errno > 0 ? errno : EIO;
    return error_set(err, -code, "%s: cannot read it: %s", path, strerror(code));
}

int file_read(const char *path, size_t limit, struct buffer *out, struct error *err)
{
    const size_t start = out->length;
    CLEANUP(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

    if (fd < 0)
        return cannot_read(path, err);
    for (int n_waits = 0; n_waits < MAX_WAIT_STEPS;) {
        /* read() alone would take a pipe that has no writer yet for an empty file. */
        if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 0) {
            (void)poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, WAIT_STEP_MSEC);
            n_waits++;
            continue;
        }
        if (!buffer_reserve(out, CHUNK))
            return error_oom(err);
        ssize_t length = read(fd, out->data + out->length, CHUNK);
        if (length < 0)
            return cannot_read(path, err);
        if (length == 0)
            return 0;
        out->length += (size_t)length;
        out->data[out->length] = '\0';
        if (out->length - start > limit)
            return error_set(err, -EFBIG, "%s: larger than the limit of %g MiB", path,
                             (double)limit / 1048576);
    }
    return error_set(err, -ETIMEDOUT, "%s: did not end within the limit of a second; give a regular file",
                     path);
}

const char *path_beside(struct arena *arena, const char *referrer, const char *path)
{
    const char *slash = referrer && path[0] != '/' ? strrchr(referrer, '/') : NULL;

    return arena_printf(arena, "%.*s%s", slash ? (int)(slash + 1 - referrer) : 0, slash ? referrer : "",
                        path);
}
