#include "control.h"

#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "control_socket.h"
#include "pmustatd/base/descriptors.h"
#include "pmustatd/base/log.h"
#include "pmustatd/service/control_client.h"

/* Strangers, who may only ask for metrics, displace each other and nobody else. */
enum { MAX_CLIENTS = 1024, MAX_STRANGERS = 16 };

struct control_connection {
    LIST_ENTRY(control_connection) link;
    struct control *control;
    sd_event_source *source;  /* owns the socket */
    sd_event_source *command; /* owns the pidfd with which a pause ends; or NULL */
    struct ucred peer;
    bool is_stranger, holds_pause;
    struct cpulist cpus;         /* of its pause; none stands for the whole host */
    struct shared_text *metrics; /* while they are being sent */
    size_t n_sent;
};

struct control {
    struct control_actions actions;
    gid_t group;
    struct control_socket file;
    LIST_HEAD(, control_connection) clients; /* the newest first */
    size_t n_clients;
};

static bool is_owner(const struct ucred *peer)
{
    return peer->uid == 0 || peer->uid == geteuid();
}

/* Asks the kernel and not the user database, so that a job's own groups count and LDAP cannot block us. */
static bool is_member(int fd, const struct ucred *peer, gid_t group)
{
    socklen_t size = 0;

    if (group == (gid_t)-1)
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
    (void)sd_event_source_disable_unref(client->command);
    (void)shared_text_unref(client->metrics);
    free(client);
}

static void apply_pauses(const struct control *control)
{
    struct cpulist cpus = { 0 };
    bool whole_host = false;

    for (const struct control_connection *each = LIST_FIRST(&control->clients); each;
         each = LIST_NEXT(each, link)) {
        if (!each->holds_pause)
            continue;
        whole_host |= cpulist_size(&each->cpus) == 0;
        CPULIST_FOREACH(cpu, &each->cpus)
            cpulist_add(&cpus, cpu);
    }
    control->actions.set_paused(control->actions.context, whole_host, &cpus);
}

/* Returns false if the request is for something else. */
static bool hold_pause(struct control_connection *client, const char *request)
{
    const bool has_cpus = strncmp(request, CONTROL_PAUSE_CPUS, strlen(CONTROL_PAUSE_CPUS)) == 0;
    const char *cpus = has_cpus ? request + strlen(CONTROL_PAUSE_CPUS) : "";

    if (has_cpus ? cpulist_parse(cpus, &client->cpus) < 0 || cpulist_size(&client->cpus) == 0
                 : strcmp(request, CONTROL_PAUSE) != 0)
        return false;
    log_info("process %d of user %u holds a pause%s%.200s", client->peer.pid, client->peer.uid,
             has_cpus ? " of the CPUs " : "", cpus);
    client->holds_pause = true;
    apply_pauses(client->control);
    return true;
}

static void release_pause(struct control_connection *client)
{
    log_info("process %d has ended its pause", client->peer.pid);
    client->holds_pause = false;
    apply_pauses(client->control);
}

static void reload(const struct control_connection *client, int fd)
{
    const struct control_actions *actions = &client->control->actions;
    struct error err;

    if (!is_owner(&client->peer))
        answer(fd, "permission denied: only root and the daemon's user may reload");
    else
        answer(fd, actions->reload(actions->context, &err) < 0 ? err.message : CONTROL_OK);
}

/* Here and below, true means that the connection goes on. */
static bool start_metrics(struct control_connection *client, int fd)
{
    const struct control_actions *actions = &client->control->actions;
    struct control_metrics_head head;

    if (client->is_stranger && actions->needs_login(actions->context)) {
        answer(fd, "permission denied: the web config demands a login, so only root, the daemon's user and "
                   "its --control.group may ask for counts here");
        return false;
    }
    memset(&head, 0, sizeof(head)); /* its padding is sent too */
    head.fresh = !client->is_stranger || trusted_users_include(actions->trusted_users, client->peer.uid);
    client->metrics = actions->metrics(actions->context, head.fresh);
    answer(fd, client->metrics ? CONTROL_OK : "the daemon is out of memory");
    if (!client->metrics)
        return false;
    head.length = client->metrics->buffer.length;
    return send(fd, &head, sizeof(head), MSG_NOSIGNAL) > 0 &&
           sd_event_source_set_io_events(client->source, EPOLLOUT) >= 0;
}

static bool send_metrics(struct control_connection *client, int fd)
{
    const struct buffer *text = &client->metrics->buffer;
    const ssize_t n = send(fd, text->data + client->n_sent,
                           MIN(text->length - client->n_sent, CONTROL_PACKET_BYTES), MSG_NOSIGNAL);

    if (n < 0)
        return errno == EAGAIN;
    client->n_sent += (size_t)n;
    return client->n_sent < text->length;
}

static bool serve_request(struct control_connection *client, int fd, uint32_t events)
{
    char request[CONTROL_PACKET_BYTES] = "";

    if (recv(fd, request, sizeof(request) - 1, 0) < 0 && errno == EAGAIN)
        return true;
    if (strcmp(request, CONTROL_METRICS) == 0)
        return start_metrics(client, fd);
    if (client->is_stranger) {
        answer(fd, "permission denied: the daemon obeys only root, its own user and its --control.group");
    } else if (!(events & EPOLLHUP) && hold_pause(client, request)) {
        answer(fd, CONTROL_OK);
        return true;
    } else if (strcmp(request, CONTROL_RELOAD) == 0) {
        reload(client, fd);
    } else {
        answer(fd, "the daemon does not know this request; restart it if it was upgraded");
    }
    return false;
}

static int on_exit_of_command(sd_event_source *source, int fd, uint32_t events, void *context)
{
    (void)source;
    (void)fd;
    (void)events;
    release_pause(context);
    client_free(context);
    return 0;
}

/* The socket stays open meanwhile, since its closing tells the holder that the daemon has gone. */
static bool follow_pause(struct control_connection *client, int fd)
{
    CLEANUP(closep) int pidfd = -1;
    char request[32] = "";
    size_t n_fds = 1;

    if (descriptors_receive(fd, request, sizeof(request) - 1, 0, &pidfd, &n_fds) == -EAGAIN)
        return true;
    if (strcmp(request, CONTROL_UNTIL_EXIT) != 0 || n_fds == 0 ||
        sd_event_add_io(client->control->file.loop, &client->command, pidfd, EPOLLIN, on_exit_of_command,
                        client) < 0) {
        release_pause(client);
        return false;
    }
    (void)sd_event_source_set_io_fd_own(client->command, true);
    (void)take_fd(&pidfd);
    (void)sd_event_source_set_enabled(client->source, SD_EVENT_OFF);
    return true;
}

static int on_client(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct control_connection *client = context;

    (void)source;
    const bool goes_on = client->metrics       ? send_metrics(client, fd)
                         : client->holds_pause ? follow_pause(client, fd)
                                               : serve_request(client, fd, events);
    if (!goes_on)
        client_free(client);
    return 0;
}

static void make_room_for_stranger(struct control *control)
{
    size_t n_strangers = 0;

    for (struct control_connection *each = LIST_FIRST(&control->clients); each;
         each = LIST_NEXT(each, link)) {
        if (each->is_stranger && ++n_strangers == MAX_STRANGERS) {
            client_free(each);
            return;
        }
    }
}

/* Takes over `fd` and returns NULL, or returns the reason for a refusal. */
static const char *admit(struct control *control, int fd)
{
    struct ucred peer;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) < 0)
        return "permission denied: the daemon cannot tell who you are";
    const bool is_stranger = !is_owner(&peer) && !is_member(fd, &peer, control->group);
    if (is_stranger)
        make_room_for_stranger(control);
    if (control->n_clients == MAX_CLIENTS)
        return "the daemon has reached its limit of 1024 control connections";

    struct control_connection *client = calloc(1, sizeof(*client));
    if (!client || sd_event_add_io(control->file.loop, &client->source, fd, EPOLLIN, on_client, client) < 0) {
        free(client);
        return "the daemon is out of memory";
    }
    (void)sd_event_source_set_io_fd_own(client->source, true);
    client->control = control;
    client->peer = peer;
    client->is_stranger = is_stranger;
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

int control_new(sd_event *loop, const char *path, gid_t group, struct control_actions actions,
                struct control **ret, struct error *err)
{
    CLEANUP(control_freep) struct control *control = malloc(sizeof(*control));

    if (!control)
        return error_oom(err);
    *control =
        (struct control){ .actions = actions,
                          .group = group,
                          .file = { .loop = loop, .on_connection = on_connection, .context = control } };
    int r = control_socket_open(&control->file, path, err);
    if (r < 0)
        return r;
    *ret = TAKE_PTR(control);
    return 0;
}

void control_free(struct control *control)
{
    if (!control)
        return;
    control_socket_close(&control->file);
    for (struct control_connection *client = LIST_FIRST(&control->clients), *next; client; client = next) {
        next = LIST_NEXT(client, link);
        client_free(client);
    }
    free(control);
}
