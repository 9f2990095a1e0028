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

static struct finding *find(const struct findings *findings, uint64_t id)
{
    const size_t at = position_of(findings, id);

    return at < findings->n && findings->items[at].id == id ? &findings->items[at] : NULL;
}

enum reason findings_get(const struct findings *findings, uint64_t id)
{
    const struct finding *finding = find(findings, id);

    return finding && !finding->is_in_doubt ? finding->answer : REASON_STARTING;
}

static bool is_refusal(const struct finding *finding)
{
    return finding->answer == REASON_UNSUPPORTED_EVENT || finding->answer == REASON_RESERVED;
}

static bool is_passing(const struct finding *finding)
{
    return finding->answer == REASON_NOT_PERMITTED || finding->answer == REASON_OPEN_FAILED;
}

static void forget(struct findings *findings, bool (*is_unwanted)(const struct finding *finding))
{
    size_t n_kept = 0;

    for (size_t i = 0; i < findings->n; i++) {
        if (!is_unwanted(&findings->items[i]))
            findings->items[n_kept++] = findings->items[i];
    }
    findings->n = n_kept;
}

int findings_add(struct findings *findings, struct finding finding)
{
    struct finding *old = find(findings, finding.id);

    if (old) {
        const bool is_lifted = old->answer != finding.answer;

        *old = finding;
        if (is_lifted)
            forget(findings, is_refusal);
        return is_lifted;
    }
    if (findings->n == findings->capacity) {
        struct finding *grown = reallocarray(findings->items, 2 * findings->capacity + 64, sizeof(*grown));

        if (!grown)
            return -ENOMEM;
        findings->items = grown;
        findings->capacity = 2 * findings->capacity + 64;
    }
    const size_t at = position_of(findings, finding.id);
    memmove(&findings->items[at + 1], &findings->items[at], (findings->n++ - at) * sizeof(*findings->items));
    findings->items[at] = finding;
    return 0;
}

void findings_expire(struct findings *findings)
{
    if (findings->n > MAX_FINDINGS)
        findings->n = 0;
    forget(findings, is_passing);
    for (size_t i = 0; i < findings->n; i++)
        findings->items[i].is_in_doubt =
            findings->items[i].is_of_one_event && is_refusal(&findings->items[i]);
}
