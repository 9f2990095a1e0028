/* fetched.h: a running daemon's metrics, read back into a snapshot that has only families. */
#pragma once
#include "pmustatd/count/lookup.h"

/* A zeroed struct is empty. */
struct fetched {
    struct arena arena;
    struct buffer text;
    struct snapshot snapshot; /* a family has only its name, and a sample has no place */
    bool is_fresh;            /* or else it is the public snapshot */
};

/* `socket` is NULL for the default. -ESRCH means that no daemon listens. Release it after a failure too. */
int fetched_read(struct fetched *fetched, const char *socket, struct error *err);
/* For a `text` that the caller has filled. Cuts it up. Returns 0 or -ENOMEM. */
int fetched_parse(struct fetched *fetched);
void fetched_release(struct fetched *fetched);
