#include "catalog_fields.h"

#include <ctype.h>
#include <string.h>

#include "pmustatd/base/suggest.h"
#include "pmustatd/base/table.h"
#include "pmustatd/event/spec.h"

enum { KEY_MAX = 64, MAX_SYNONYMS = 5 };

static const struct {
    char key[20];
    char synonyms[MAX_SYNONYMS][16];
} spellings[N_FIELDS] = {
    [FIELD_NAME] = { "EventName", { "Name" } },
    [FIELD_CODE] = { "EventCode", { "Code", "EventSelect", "EventSel", "EventNumber", "EventNum" } },
    [FIELD_UMASK] = { "UMask", { "UnitMask", "UMaskValue" } },
    [FIELD_UMASK_EXT] = { "UMaskExt", { "UnitMaskExt" } },
    [FIELD_UMASK2] = { "UMask2", { "UnitMask2" } },
    [FIELD_EDGE] = { "EdgeDetect", { "Edge" } },
    [FIELD_ANY_THREAD] = { "AnyThread", { "Any" } },
    [FIELD_INVERT] = { "Invert", { "Inv", "Inverted" } },
    [FIELD_COUNTER_MASK] = { "CounterMask", { "CMask", "CntMask", "CountMask" } },
    [FIELD_EQUAL] = { "Equal", { "Eq" } },
    [FIELD_MSR_INDEX] = { "MSRIndex", { "" } },
    [FIELD_MSR_VALUE] = { "MSRValue", { "MSRVal", "config1", "OffcoreRsp" } },
    [FIELD_COUNTER] = { "Counter", { "" } },
    [FIELD_UNIT] = { "Unit", { "" } },
    [FIELD_STANDARD] = { "ArchStdEvent", { "" } },
    [FIELD_BRIEF] = { "BriefDescription", { "Title" } },
    [FIELD_PUBLIC] = { "PublicDescription", { "Description" } },
    [FIELD_EXT_SEL] = { "ExtSel", { "" } },
    [FIELD_CONFIG_CODE] = { "ConfigCode", { "" } },
    [FIELD_PORT_MASK] = { "PortMask", { "" } },
    [FIELD_FC_MASK] = { "FCMask", { "" } },
    [FIELD_FILTER] = { "Filter", { "" } },
    [FIELD_FILTER_VALUE] = { "FilterValue", { "" } },
    [FIELD_RDWR_MASK] = { "RdWrMask", { "" } },
    [FIELD_ALL_CORES] = { "EnAllCores", { "" } },
    [FIELD_ALL_SLICES] = { "EnAllSlices", { "" } },
    [FIELD_SLICE_ID] = { "SliceId", { "" } },
    [FIELD_THREAD_MASK] = { "ThreadMask", { "" } },
    [FIELD_COUNTER_TYPE] = { "CounterType", { "" } },
    [FIELD_COMPATIBLE] = { "Compat", { "" } },
};

struct bare_key {
    char text[KEY_MAX];
};

static struct bare_key strip(const char *key)
{
    struct bare_key bare = { "" };

    for (size_t n = 0; *key && n < KEY_MAX - 1; key++) {
        if (isalnum((unsigned char)*key))
            bare.text[n++] = *key;
    }
    return bare;
}

const char *catalog_field_key(enum catalog_field field)
{
    return spellings[field].key;
}

enum catalog_field catalog_field_named(const char *key)
{
    const struct bare_key bare = strip(key);

    for (enum catalog_field field = 0; *bare.text && field < N_FIELDS; field++) {
        if (strcasecmp(spellings[field].key, bare.text) == 0)
            return field;
        for (size_t i = 0; i < MAX_SYNONYMS && *spellings[field].synonyms[i]; i++) {
            if (strcasecmp(spellings[field].synonyms[i], bare.text) == 0)
                return field;
        }
    }
    return N_FIELDS;
}

bool catalog_key_is_vendors(const char *key)
{
    const enum catalog_field field = catalog_field_named(key);

    return field != N_FIELDS && strcasecmp(spellings[field].key, strip(key).text) == 0;
}

static bool holds_any(const char *text, const char *const *words)
{
    while (*words && !strcasestr(text, *words))
        words++;
    return *words != NULL;
}

static bool is_like_a_code_field(const char *key)
{
    static const char *const parts[] = { "mask",     "msk",    "code",   "msr",    "invert", "edge",
                                         "thread",   "thresh", "filter", "config", "select", "rsp",
                                         "response", "ldlat",  "intx",   NULL };
    struct suggestions near = { .word = key };

    for (enum catalog_field field = FIELD_CODE; field < FIELD_COUNTER; field++)
        suggestions_offer(&near, spellings[field].key);
    const bool is_libpfms_letter = *key && !key[1] && strchr("ciet", tolower((unsigned char)*key));
    return is_libpfms_letter || holds_any(key, parts) || (near.n > 0 && near.distance[0] <= 2);
}

static bool is_set(const char *value)
{
    uint64_t number = 0;

    if (parse_number(value, &number) == 0)
        return number != 0;
    return strcasecmp(value, "true") == 0 || strcasecmp(value, "yes") == 0 || strcasecmp(value, "y") == 0 ||
           strcasecmp(value, "x") == 0 ||
           ((isdigit((unsigned char)*value) || strchr(value, '=')) && !strchr(value, ' '));
}

/* Vendors and users add fields freely, so most unknown ones have to pass. One that is 0 sets no bit. Of the
 * rest, those are suspect that are named like a part of a code, or hold a number in hex. */
static bool may_change_code(const char *key, const char *value)
{
    static const char *const describing[] = { "descr",  "note", "comment", "errat", "sample",
                                              "metric", "pebs", "latency", NULL };

    if (!is_set(value) || holds_any(key, describing))
        return false;
    return strncasecmp(value, "0x", 2) == 0 || is_like_a_code_field(strip(key).text);
}

static bool are_equal_numbers(const char *a, const char *b)
{
    uint64_t first = 0, second = 0;

    return strcasecmp(a, b) == 0 ||
           (parse_number(a, &first) == 0 && parse_number(b, &second) == 0 && first == second);
}

int catalog_entry_set(struct catalog_entry *entry, const char *key, const char *value, struct error *err)
{
    const enum catalog_field field = *value ? catalog_field_named(key) : N_FIELDS;

    if (field == N_FIELDS) {
        if (!entry->doubtful_key && may_change_code(key, value)) {
            entry->doubtful_key = key;
            entry->doubtful_value = value;
        }
        return 0;
    }
    if (field > FIELD_PUBLIC && field < FIELD_COUNTER_TYPE && is_set(value))
        entry->uncore_key = key;
    /* A number that is none is dealt with where it is read. */
    if ((field == FIELD_NAME || (field >= FIELD_COUNTER && field <= FIELD_STANDARD)) &&
        table_check_cell(value, err) < 0)
        return -EINVAL;
    const char *earlier = entry->fields[field];
    if (earlier && field >= FIELD_CODE && field < FIELD_COUNTER && isdigit((unsigned char)*earlier) &&
        isdigit((unsigned char)*value) && !are_equal_numbers(earlier, value))
        return error_set(err, -EINVAL, "%s is given twice: as %.40s, and as %.40s under '%.40s'",
                         spellings[field].key, earlier, value, key);
    const bool is_vendors = catalog_key_is_vendors(key);
    if (!earlier || (entry->by_synonym[field] && is_vendors)) {
        entry->fields[field] = value;
        entry->by_synonym[field] = !is_vendors;
    }
    return 0;
}
