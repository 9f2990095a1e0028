/* spec.h: the syntax of an event's spelling. It knows no CPU and no event name. */
#pragma once
#include "pmustatd/base/table.h"
#include "pmustatd/event/event.h"

enum { SPEC_MAX = 1024, SPEC_MAX_TERMS = 32 };

struct term {
    const char *key;   /* a format field, under perf's name for it; between slashes, perhaps an event */
    const char *value; /* NULL for a bare term */
};

/* The pointers lead into `storage`, so a spec cannot be copied. */
struct spec {
    const char *head; /* what stands before the first slash, colon or comma */
    bool has_slashes; /* HEAD/terms/, whose head is usually a PMU */
    const char
        *tail; /* HEAD:TAIL, a tracepoint or libpfm's unit mask, with dots for further colons; or NULL */
    struct term terms[SPEC_MAX_TERMS];
    size_t n_terms;
    const char *label; /* name=, or NULL */
    uint32_t exclude;  /* EXCLUDE_* */
    bool always;
    char storage[SPEC_MAX + 1], tail_storage[SPEC_MAX + 1];
};

/* Returns 0 or -EINVAL. Messages do not quote the spec. */
int spec_parse(const char *text, struct spec *ret, struct error *err);
/* The same for the text of a sysfs alias, which is terms alone. */
int spec_parse_terms(const char *text, struct spec *ret, struct error *err);

/* Decimal, or hex after 0x. Returns 0, -EINVAL or -ERANGE. */
int parse_number(const char *text, uint64_t *ret);
