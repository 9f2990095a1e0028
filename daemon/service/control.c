#include "pmustatd/service/control.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "pmustatd/base/log.h"

enum { MAX_CLIENTS = 1024, MAX_ACCEPTS = 200, ACCEPT_INTERVAL_USEC = 100000 };

struct control_connection {
    LIST_ENTRY(control_connection) link;
    struct control *control;
    sd_event_source *source;
    int fd;
    struct ucred peer;
    bool holds_pause;
};

struct control {
    struct control_actions actions;
    gid_t group;
    struct sockaddr_un address;
    ino_t inode; /* of the file that we made; 0 before that */
    int fd;
    sd_event_source *source;
    LIST_HEAD(, control_connection) clients;
    size_t n_clients, n_holders;
};

static bool is_owner(const struct ucred *peer)
{
    return peer->uid == 0 || peer->uid == geteuid();
}

/* Asks the kernel and not the user database, so that a job's own groups count and LDAP cannot block us. */
static bool is_member(int fd, const struct ucred *peer, gid_t group)
{
    socklen_t size = 0;

    if (group == CONTROL_NO_GROUP)
        return false;
    if (peer->gid == group)
        return true;
    (void)getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
    CLEANUP(freep) gid_t *groups = size > 0 ? malloc(size) : NULL;
    if (!groups || getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0)
        return false;
    for (size_t i = 0; i < size / sizeof(*groups); i++) {
        if (groups[i] == group)
            return true;
    }
    return false;
}

static void answer(int fd, const char *text)
{
    (void)send(fd, text, strlen(text), MSG_NOSIGNAL);
}

static void client_free(struct control_connection *client)
{
    LIST_REMOVE(client, link);
    client->control->n_clients--;
    (void)sd_event_source_disable_unref(client->source);
    (void)close(client->fd);
    free(client);
}

static void hold_pause(struct control_connection *client)
{
    struct control *control = client->control;

    log_info("process %d of user %u holds a pause", client->peer.pid, client->peer.uid);
    client->holds_pause = true;
    if (control->n_holders++ == 0)
        control->actions.set_paused(control->actions.context, true);
    answer(client->fd, CONTROL_OK);
}

static void release_pause(const struct control_connection *client)
{
    struct control *control = client->control;

    log_info("process %d has ended its pause", client->peer.pid);
    if (--control->n_holders == 0)
        control->actions.set_paused(control->actions.context, false);
}

static void reload(const struct control_connection *client)
{
    const struct control_actions *actions = &client->control->actions;
    struct error err;

    if (!is_owner(&client->peer))
        answer(client->fd, "permission denied: only root and the daemon's user may reload");
    else
        answer(client->fd, actions->reload(actions->context, &err) < 0 ? err.message : CONTROL_OK);
}

static int on_request(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct control_connection *client = context;
    char request[32] = "";

    (void)source;
    ssize_t length = recv(fd, request, sizeof(request) - 1, 0);
    if (length < 0 && errno == EAGAIN)
        return 0;

    if (client->holds_pause) {
        release_pause(client);
    } else if (strcmp(request, CONTROL_PAUSE) == 0 && !(events & EPOLLHUP)) {
        hold_pause(client);
        return 0;
    } else if (strcmp(request, CONTROL_RELOAD) == 0) {
        reload(client);
    } else {
        answer(fd, "the daemon does not know this request; restart it if it was upgraded");
    }
    client_free(client);
    return 0;
}

/* Takes over `fd` and returns NULL, or returns the reason for a refusal. */
static const char *admit(struct control *control, int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ||
        !(is_owner(&peer) || is_member(fd, &peer, control->group)))
        return "permission denied: the daemon obeys only root, its own user and its --control.group";
    if (control->n_clients == MAX_CLIENTS)
        return "the daemon has reached its limit of 1024 control connections";

    struct control_connection *client = calloc(1, sizeof(*client));
    if (!client || sd_event_add_io(sd_event_source_get_event(control->source), &client->source, fd, EPOLLIN,
                                   on_request, client) < 0) {
        free(client);
        return "the daemon is out of memory";
    }
    client->control = control;
    client->fd = fd;
    client->peer = peer;
    LIST_INSERT_HEAD(&control->clients, client, link);
    control->n_clients++;
    return NULL;
}

static int on_connection(sd_event_source *source, int listener, uint32_t events, void *context)
{
    (void)source;
    (void)events;
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return 0;

    const char *refusal = admit(context, fd);
    answer(fd, refusal ? refusal : CONTROL_OK);
    if (refusal)
        (void)close(fd);
    return 0;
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

static int start_listening(struct control *control, sd_event *loop)
{
    struct stat status;

    control->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (control->fd < 0)
        return -errno;
    /* Anyone may connect, and admit() decides: a dynamic user could not give the file to a group. */
    mode_t mask = umask(0111);
    int r = bind(control->fd, (const struct sockaddr *)&control->address, sizeof(control->address));
    (void)umask(mask);
    if (r < 0 || lstat(control->address.sun_path, &status) < 0)
        return -errno;
    control->inode = status.st_ino;
    if (listen(control->fd, SOMAXCONN) < 0)
        return -errno;
    r = sd_event_add_io(loop, &control->source, control->fd, EPOLLIN, on_connection, control);
    if (r < 0)
        return r;
    /* Neither a flood of strangers nor an accept() that fails for lack of fds may make the loop spin. */
    return sd_event_source_set_ratelimit(control->source, ACCEPT_INTERVAL_USEC, MAX_ACCEPTS);
}

int control_new(sd_event *loop, const char *path, gid_t group, struct control_actions actions,
                struct control **ret, struct error *err)
{
    CLEANUP(control_freep) struct control *control = malloc(sizeof(*control));

    if (!control)
        return error_oom(err);
    *control = (struct control){ .actions = actions, .group = group, .fd = -1 };

    int r = control_address(path, &control->address, err);
    if (r < 0)
        return r;
    r = remove_dead_socket(&control->address, err);
    if (r < 0)
        return r;
    r = start_listening(control, loop);
    if (r < 0)
        return error_set(err, r, "cannot make the control socket %s: %s", path, strerror(-r));
    *ret = TAKE_PTR(control);
    return 0;
}

void control_free(struct control *control)
{
    struct stat status;

    if (!control)
        return;
    /* The path may by now belong to a daemon that was started after our file was removed. */
    if (lstat(control->address.sun_path, &status) == 0 && status.st_ino == control->inode)
        (void)unlink(control->address.sun_path);
    for (struct control_connection *client = LIST_FIRST(&control->clients), *next; client; client = next) {
        next = LIST_NEXT(client, link);
        client_free(client);
    }
    (void)sd_event_source_disable_unref(control->source);
    closep(&control->fd);
    free(control);
}
