#include "findings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Several times what the largest config asks. */
enum { MAX_FINDINGS = 65536 };

void findings_release(struct findings *findings)
{
    free(findings->items);
    *findings = (struct findings){ 0 };
}

static size_t position_of(const struct findings *findings, uint64_t id)
{
    size_t low = 0;

    for (size_t high = findings->n; low < high;) {
        const size_t middle = (low + high) / 2;

        if (findings->items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

enum reason findings_get(const struct findings *findings, uint64_t id)
{
    const size_t at = position_of(findings, id);

    return at < findings->n && findings->items[at].id == id ? findings->items[at].answer : REASON_STARTING;
}

int findings_add(struct findings *findings, uint64_t id, enum reason answer)
{
    if (findings->n == findings->capacity) {
        struct finding *grown = reallocarray(findings->items, 2 * findings->capacity + 64, sizeof(*grown));

        if (!grown)
            return -ENOMEM;
        findings->items = grown;
        findings->capacity = 2 * findings->capacity + 64;
    }
    const size_t at = position_of(findings, id);
    memmove(&findings->items[at + 1], &findings->items[at], (findings->n++ - at) * sizeof(*findings->items));
    findings->items[at] = (struct finding){ id, answer };
    return 0;
}

void findings_expire(struct findings *findings)
{
    size_t n_kept = 0;

    for (size_t i = 0; i < findings->n && findings->n <= MAX_FINDINGS; i++) {
        if (findings->items[i].answer != REASON_NOT_PERMITTED &&
            findings->items[i].answer != REASON_OPEN_FAILED)
            findings->items[n_kept++] = findings->items[i];
    }
    findings->n = n_kept;
}
