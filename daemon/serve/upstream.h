/* upstream.h: the HTTP process's end of the channel. Each call waits for the counting process, so a daemon
 * that has stopped answers nobody. Once that process is gone, a call ends this one. */
#pragma once
#include "pmustatd/base/buffer.h"
#include "pmustatd/serve/channel.h"

struct upstream {
    struct channel_board *board;
};

/* Returns the number of listening sockets. */
size_t upstream_open(struct upstream *upstream, int listeners[static CHANNEL_MAX_LISTENERS]);
void upstream_show_life(struct upstream *upstream);

/* Appends the answer's bytes to `out`. If they do not fit into memory, the answer is not ok. */
struct channel_answer upstream_ask(struct upstream *upstream, enum channel_topic topic, unsigned page,
                                   struct buffer *out);

void upstream_announce_serving(struct upstream *upstream);
void upstream_warn(struct upstream *upstream, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void upstream_fail(struct upstream *upstream, const char *message);
