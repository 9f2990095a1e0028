/* wording.h: parts of messages. */
#pragma once
#include "pmustatd/base/suggest.h"

struct phrase {
    char text[512];
};

/* "did you mean A, B or C?", or `otherwise` if nothing was near. */
struct phrase did_you_mean(const struct suggestions *near, const char *otherwise);
