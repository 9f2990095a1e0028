#include "control_socket.h"

#include <libgen.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "pmustatd/base/log.h"
#include "pmustatd/service/control_client.h"

enum { MAX_ACCEPTS = 200, ACCEPT_INTERVAL_USEC = 100 * 1000 };
/* A watch shows a removal at once. The timer is for what it misses, such as a directory that is renamed. */
enum { CHECK_USEC = 10 * 1000 * 1000, RETRY_USEC = 1000 * 1000 };

static bool is_in_place(const struct control_socket *file)
{
    struct stat status;

    return lstat(file->address.sun_path, &status) == 0 && status.st_ino == file->inode &&
           status.st_dev == file->device;
}

static int remove_dead_socket(const struct sockaddr_un *address, struct error *err)
{
    const char *path = address->sun_path;
    struct stat status;

    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISSOCK(status.st_mode))
        return error_set(err, -EEXIST, "cannot make the control socket %s: another kind of file is there",
                         path);
    CLEANUP(closep) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0 || errno != ECONNREFUSED)
        return error_set(err, -EADDRINUSE, "cannot make the control socket %s: another process is using it",
                         path);
    (void)unlink(path);
    return 0;
}

static int start_listening(struct control_socket *file)
{
    CLEANUP(closep) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct stat status;

    if (fd < 0)
        return -errno;
    /* Anyone may connect, and is judged then: a dynamic user could not give the file to a group. */
    const mode_t mask = umask(0111);
    int r = bind(fd, (const struct sockaddr *)&file->address, sizeof(file->address));
    (void)umask(mask);
    if (r < 0 || listen(fd, SOMAXCONN) < 0 || lstat(file->address.sun_path, &status) < 0)
        return -errno;

    file->listener = sd_event_source_disable_unref(file->listener);
    r = sd_event_add_io(file->loop, &file->listener, fd, EPOLLIN, file->on_connection, file->context);
    if (r < 0)
        return r;
    (void)sd_event_source_set_io_fd_own(file->listener, true);
    (void)take_fd(&fd);
    file->device = status.st_dev;
    file->inode = status.st_ino;
    /* Neither a flood of strangers nor an accept() that fails for lack of fds may make the loop spin. */
    return sd_event_source_set_ratelimit(file->listener, ACCEPT_INTERVAL_USEC, MAX_ACCEPTS);
}

static int on_change(sd_event_source *source, const struct inotify_event *event, void *context)
{
    const struct control_socket *file = context;

    (void)source;
    (void)event;
    /* The watch cannot be replaced from inside its own handler. */
    (void)sd_event_source_set_time(file->timer, 0);
    return 0;
}

static int make(struct control_socket *file, struct error *err)
{
    const char *path = file->address.sun_path;

    int r = remove_dead_socket(&file->address, err);
    if (r < 0)
        return r;
    r = start_listening(file);
    if (r < 0)
        return error_set(err, r, "cannot make the control socket %s: %s", path, strerror(-r));
    file->watch = sd_event_source_disable_unref(file->watch);
    /* An unlink changes the count of links, which is an attribute. */
    (void)sd_event_add_inotify(file->loop, &file->watch, path, IN_ATTRIB | IN_MOVE_SELF, on_change, file);
    return 0;
}

static void put_back(struct control_socket *file)
{
    struct sockaddr_un copy = file->address;
    struct error err;

    const mode_t mask = umask(0);
    (void)mkdir(dirname(copy.sun_path), 0755);
    (void)umask(mask);

    const int r = make(file, &err);
    if (r >= 0)
        log_warn("the control socket %s was removed, and is back", file->address.sun_path);
    else if (!file->missing)
        log_error("the control socket was removed, so `pause` and `reload` cannot find us; %s", err.message);
    file->missing = r < 0;
}

static int on_timer(sd_event_source *source, uint64_t due_us, void *context)
{
    struct control_socket *file = context;

    (void)due_us;
    if (!is_in_place(file))
        put_back(file);
    return sd_event_source_set_time_relative(source, file->missing || !file->watch ? RETRY_USEC : CHECK_USEC);
}

int control_socket_open(struct control_socket *file, const char *path, struct error *err)
{
    int r = control_address(path, &file->address, err);

    if (r < 0 || (r = make(file, err)) < 0)
        return r;
    r = sd_event_add_time(file->loop, &file->timer, CLOCK_MONOTONIC, 0, 1, on_timer, file);
    if (r < 0 || (r = sd_event_source_set_enabled(file->timer, SD_EVENT_ON)) < 0)
        return error_set(err, r, "cannot watch the control socket %s: %s", path, strerror(-r));
    return 0;
}

void control_socket_close(struct control_socket *file)
{
    (void)sd_event_source_disable_unref(file->watch);
    (void)sd_event_source_disable_unref(file->timer);
    /* The path may by now belong to a daemon that was started after our file was removed. */
    if (is_in_place(file))
        (void)unlink(file->address.sun_path);
    (void)sd_event_source_disable_unref(file->listener);
}
