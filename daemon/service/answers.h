/* answers.h: the counting process's end of the channel. It believes nothing that it is sent, and never waits.
 */
#pragma once
#include <systemd/sd-event.h>

#include "pmustatd/base/rate_limit.h"
#include "pmustatd/serve/channel.h"
#include "pmustatd/serve/trusted_users.h"
#include "pmustatd/serve/web_config.h"
#include "publisher.h"

/* What the HTTP process may ask for. The service keeps it up to date. */
struct offer {
    struct publisher publisher;
    struct web_config *web; /* or NULL */
    struct trusted_users trusted_users;
    bool ready;
};

/* Set `offer`, and zero the rest. */
struct answers {
    struct offer *offer;
    sd_event_source *source; /* NULL while closed */
    /* The answer that is being sent. No question is read until it has gone. */
    struct channel_answer head;
    struct shared_text *body;
    size_t n_unsent;
    struct rate_limit warnings;

    uint64_t progress_ns; /* when it last asked, or took a part of an answer */
    bool serving;
    bool ended; /* it has hung up, has given up or has broken the protocol */
    char failure[sizeof(((struct channel_question *)NULL)->text)]; /* why; empty if it has only hung up */
};

/* Takes over `fd`, even on failure. */
int answers_open(struct answers *answers, sd_event *loop, int fd);
void answers_close(struct answers *answers);
/* Whether the HTTP process is waiting for us. */
bool answers_are_owed(const struct answers *answers);
