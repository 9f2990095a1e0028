/* spec.h: the syntax of an event's spelling. It knows no CPU, and asks its caller about names. */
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
    const char *prefix; /* libpfm's PMU before ::, or NULL */
    const char *head;   /* what stands before the first slash, colon or comma */
    bool has_slashes;   /* HEAD/terms/, whose head is usually a PMU */
    const char
        *tail; /* HEAD:TAIL, a tracepoint or libpfm's unit mask, with dots for further colons; or NULL */
    struct term terms[SPEC_MAX_TERMS];
    size_t n_terms;
    const char *label; /* name=, or NULL */
    uint32_t exclude;  /* EXCLUDE_* */
    bool always;
    bool lone_e; /* :e, which is an edge after a vendor's name, and perf's "exclusive" after any other */
    char storage[SPEC_MAX + 1], tail_storage[SPEC_MAX + 1];
};

/* Settles what the syntax leaves open. */
struct spec_names {
    /* Whether EVENT:WORD is a unit mask, though it looks like a modifier, as L2_LINES_IN:E does. */
    bool (*is_mask)(const char *event, const char *word, const void *context);
    /* Whether a catalog has this name, though it holds colons or the like. */
    bool (*is_odd_name)(const char *name, const void *context);
    const void *context;
};

/* `names` may be NULL. Returns 0 or -EINVAL. Messages do not quote the spec. */
int spec_parse(const char *text, const struct spec_names *names, struct spec *ret, struct error *err);
/* The same for the text of a sysfs alias, which is terms alone. */
int spec_parse_terms(const char *text, struct spec *ret, struct error *err);

bool spec_has_term(const struct spec *spec, const char *key);
/* Whether `word`, after a comma, belongs to the event before it, as in FreeBSD's NAME,cmask=2,inv. */
bool spec_is_qualifier(const char *word);
/* Whether it holds a shell's wildcards. */
bool spec_is_pattern(const char *text);

/* Decimal, or hex after 0x. Returns 0, -EINVAL or -ERANGE. */
int parse_number(const char *text, uint64_t *ret);
