/* suggest.h: finds what a misspelt word was meant to be. */
#pragma once
#include <stddef.h>

enum { SUGGESTIONS_MAX = 3 };

/* Set `word`, zero the rest, and offer every candidate. Candidates are not copied. */
struct suggestions {
    const char *word;
    const char *nearest[SUGGESTIONS_MAX]; /* best first; only those close enough to be plausible */
    size_t distance[SUGGESTIONS_MAX];
    size_t n;
};

/* Letter case is ignored. */
void suggestions_offer(struct suggestions *suggestions, const char *candidate);
