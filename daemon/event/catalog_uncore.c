#include "catalog_uncore.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "pmustatd/base/buffer.h"
#include "pmustatd/event/spec.h"

enum { FIXED_COUNTER_CODE = 0xff, MAX_TERMS_BYTES = 256 };

/* The units whose PMU has another name. */
static const struct {
    char unit[8], pmu[8];
} pmus[] = {
    { "CBO", "cbox" },     { "SBO", "sbox" },     { "QPI LL", "qpi" },
    { "UPI LL", "upi" },   { "iMPH-U", "arb" },   { "NCU", "clock" },
    { "L3PMC", "amd_l3" }, { "DFPMC", "amd_df" }, { "UMCPMC", "amd_umc" },
};

static const struct {
    enum catalog_field field;
    char term[12];
} plain_terms[] = {
    { FIELD_PORT_MASK, "ch_mask" },    { FIELD_FC_MASK, "fc_mask" },
    { FIELD_COUNTER_MASK, "thresh" },  { FIELD_EDGE, "edge" },
    { FIELD_INVERT, "inv" },           { FIELD_RDWR_MASK, "rdwrmask" },
    { FIELD_ALL_CORES, "enallcores" }, { FIELD_ALL_SLICES, "enallslices" },
    { FIELD_SLICE_ID, "sliceid" },     { FIELD_THREAD_MASK, "threadmask" },
};

struct uncore_draft {
    const struct catalog_entry *entry;
    struct buffer terms;
    const char *problem;
};

static uint64_t number_in(struct uncore_draft *draft, enum catalog_field field)
{
    const char *text = draft->entry->fields[field];
    uint64_t number = 0;

    if (text && parse_number(text, &number) < 0)
        draft->problem = "a field of its entry in the catalog is not a number";
    return number;
}

static bool field_is(const struct catalog_entry *entry, enum catalog_field field, const char *text)
{
    return entry->fields[field] && strcasecmp(entry->fields[field], text) == 0;
}

static void write_codes(struct uncore_draft *draft)
{
    const struct catalog_entry *entry = draft->entry;
    const char *filter = entry->fields[FIELD_FILTER];
    uint64_t umask = number_in(draft, FIELD_UMASK);

    /* Where both are given, the wide mask only repeats the bits of the narrow ones. */
    if (number_in(draft, FIELD_PORT_MASK) || number_in(draft, FIELD_FC_MASK))
        umask &= 0xff;
    else
        umask |= number_in(draft, FIELD_UMASK_EXT) << 8;
    if (entry->fields[FIELD_CONFIG_CODE])
        buffer_printf(&draft->terms, "config=%#" PRIx64, number_in(draft, FIELD_CONFIG_CODE));
    else
        buffer_printf(&draft->terms, "event=%#" PRIx64,
                      number_in(draft, FIELD_CODE) | number_in(draft, FIELD_EXT_SEL) << 8);
    if (umask)
        buffer_printf(&draft->terms, ",umask=%#" PRIx64, umask);
    for (size_t i = 0; i < ARRAY_LEN(plain_terms); i++) {
        if (number_in(draft, plain_terms[i].field))
            buffer_printf(&draft->terms, ",%s=%#" PRIx64, plain_terms[i].term,
                          number_in(draft, plain_terms[i].field));
    }
    /* Linux gives terms. Intel names the register, and the second one is the upper half of config1. */
    if (filter && strchr(filter, '='))
        buffer_printf(&draft->terms, ",%s", filter);
    else if (number_in(draft, FIELD_FILTER_VALUE))
        buffer_printf(&draft->terms, ",config1=%#" PRIx64,
                      number_in(draft, FIELD_FILTER_VALUE)
                          << (field_is(entry, FIELD_FILTER, "Filter1") ? 32 : 0));
}

static const char *pmu_of(struct arena *arena, const char *unit)
{
    for (size_t i = 0; i < ARRAY_LEN(pmus); i++) {
        if (strcasecmp(pmus[i].unit, unit) == 0)
            return pmus[i].pmu;
    }
    char *pmu = arena_strndup(arena, unit, EVENT_NAME_MAX - 1);
    for (char *c = pmu; c && *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return pmu;
}

int catalog_add_uncore(struct catalog_reader *reader, const struct catalog_entry *entry,
                       const char *description)
{
    struct uncore_definition *event = ARENA_APPEND(&reader->scratch, reader->uncore, reader->n_uncore);
    struct uncore_draft draft = { .entry = entry };

    if (field_is(entry, FIELD_COUNTER, "FIXED"))
        buffer_printf(&draft.terms, "event=%#x", FIXED_COUNTER_CODE);
    else
        write_codes(&draft);
    if (field_is(entry, FIELD_COUNTER_TYPE, "FREERUN"))
        draft.problem =
            "Intel's catalog lacks the kernel's code for this free-running counter, which Linux's has";
    else if (entry->doubtful_key)
        draft.problem =
            arena_printf(reader->arena, "its entry has the unknown field '%.60s', which may change the code",
                         entry->doubtful_key);
    else if (entry->fields[FIELD_COMPATIBLE])
        draft.problem = "it is for certain revisions of its PMU, which pmustatd does not tell apart";
    else if (draft.terms.length > MAX_TERMS_BYTES)
        draft.problem = "its Filter in the catalog is too long";

    const char *terms =
        draft.terms.failed ? NULL : arena_strndup(reader->arena, draft.terms.data, MAX_TERMS_BYTES);
    buffer_release(&draft.terms);
    if (!event || (entry->doubtful_key && !draft.problem))
        return error_oom(reader->err);
    *event = (struct uncore_definition){ arena_strdup(reader->arena, entry->fields[FIELD_NAME]),
                                         pmu_of(reader->arena, entry->fields[FIELD_UNIT]), terms,
                                         draft.problem, description };
    return event->name && event->pmu && terms ? 0 : error_oom(reader->err);
}
