/* control_client.h: how commands reach the daemon, over its SOCK_SEQPACKET control socket.
 *
 * The daemon greets, the client sends one request, and the daemon answers. The greeting and the answer are
 * each CONTROL_OK, or a message that says why not. */
#pragma once
#include <sys/types.h>
#include <sys/un.h>

#include "pmustatd/base/buffer.h"
#include "pmustatd/base/error.h"

#define CONTROL_DEFAULT_DIRECTORY "/run/pmustatd"
#define CONTROL_DEFAULT_PATH CONTROL_DEFAULT_DIRECTORY "/control.sock"

#define CONTROL_OK "ok"
#define CONTROL_RELOAD "reload"
/* A pause lasts as long as its connection, so the kernel ends it however the holder dies. */
#define CONTROL_PAUSE "pause"
/* Likewise, with a list of CPUs after it. */
#define CONTROL_PAUSE_CPUS "pause cpus "
/* May follow a pause, with a pidfd, and gets no answer. The pause then lasts as long as that process. */
#define CONTROL_UNTIL_EXIT "until exit"
/* The answer is followed by a control_metrics_head, and the text in packets of up to CONTROL_PACKET_BYTES. */
#define CONTROL_METRICS "metrics"

enum { CONTROL_PACKET_BYTES = 32 * 1024 };

struct control_metrics_head {
    size_t length;
    bool fresh;
};

/* Returns the connection's fd once the daemon has done as asked. -ESRCH means that no daemon listens. */
int control_request(const char *path, const char *request, struct error *err);

/* Makes the pause on `connection` last for as long as process `pid`. Returns 0 or a negative errno. */
int control_pause_until_exit(int connection, pid_t pid);

/* For commands that show what the daemon has counted: appends the text of /metrics, in Prometheus's format.
 * Any user may ask, and the daemon applies the rule of docs/security.md, so the caller checks nothing:
 * - A trusted user gets counts that are read now, and *ret_fresh is true.
 * - Anyone else gets the public snapshot, which changes every 10 s. Each sample is then followed by its time,
 *   in milliseconds since 1970. For a rate, ask until that changes, and divide by the difference.
 * - Where the web config demands a login, only those who may pause get anything; the rest get -EPERM.
 * -ESRCH means that no daemon listens. */
int control_fetch_metrics(const char *path, struct buffer *out, bool *ret_fresh, struct error *err);

/* For both sides. Refuses a path that is empty or too long for a socket. */
int control_address(const char *path, struct sockaddr_un *ret, struct error *err);
