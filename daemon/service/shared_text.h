/* shared_text.h: a text that lasts until the slowest of its readers has been sent it. */
#pragma once
#include "pmustatd/base/buffer.h"

struct shared_text {
    unsigned n_references;
    struct buffer buffer;
};

/* Each gives the caller a reference. NULL if memory runs out, or for NULL. */
struct shared_text *shared_text_new(void);
struct shared_text *shared_text_ref(struct shared_text *text);
/* Takes NULL too, and returns NULL. */
struct shared_text *shared_text_unref(struct shared_text *text);
