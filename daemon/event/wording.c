#include "wording.h"

#include <stdio.h>

struct phrase did_you_mean(const struct suggestions *near, const char *otherwise)
{
    const char *const *names = near->nearest;
    struct phrase phrase;

    if (near->n == 0)
        (void)snprintf(phrase.text, sizeof(phrase.text), "%s", otherwise);
    else if (near->n == 1)
        (void)snprintf(phrase.text, sizeof(phrase.text), "did you mean %s?", names[0]);
    else if (near->n == 2)
        (void)snprintf(phrase.text, sizeof(phrase.text), "did you mean %s or %s?", names[0], names[1]);
    else
        (void)snprintf(phrase.text, sizeof(phrase.text), "did you mean %s, %s or %s?", names[0], names[1],
                       names[2]);
    return phrase;
}
