#include "terms.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "core_sysfs.h"
#include "wording.h"

/* The bits of MSR_OFFCORE_RSP_x under FreeBSD's names. Its manual and its library spell two of
 * them differently, so bits 0 and 17 appear twice. */
static const struct {
    char name[28];
    unsigned bit;
} response_bits[] = {
    { "DMND_DATA_RD", 0 },
    { "REQ_DMND_DATA_RD", 0 },
    { "REQ_DMND_RFO", 1 },
    { "REQ_DMND_IFETCH", 2 },
    { "REQ_WB", 3 },
    { "REQ_PF_DATA_RD", 4 },
    { "REQ_PF_RFO", 5 },
    { "REQ_PF_IFETCH", 6 },
    { "REQ_PF_LLC_DATA_RD", 7 },
    { "REQ_PF_LLC_RFO", 8 },
    { "REQ_PF_LLC_IFETCH", 9 },
    { "REQ_BUS_LOCKS", 10 },
    { "REQ_STRM_ST", 11 },
    { "REQ_OTHER", 15 },
    { "RES_ANY", 16 },
    { "RES_SUPPLIER_NO_SUPP", 17 },
    { "RES_SUPPLIER_SUPP", 17 },
    { "RES_SUPPLIER_LLC_HITM", 18 },
    { "RES_SUPPLIER_LLC_HITE", 19 },
    { "RES_SUPPLIER_LLC_HITS", 20 },
    { "RES_SUPPLIER_LLC_HITF", 21 },
    { "RES_SUPPLIER_LOCAL", 22 },
    { "RES_SNOOP_SNP_NONE", 31 },
    { "RES_SNOOP_SNP_NO_NEEDED", 32 },
    { "RES_SNOOP_SNP_MISS", 33 },
    { "RES_SNOOP_HIT_NO_FWD", 34 },
    { "RES_SNOOP_HIT_FWD", 35 },
    { "RES_SNOOP_HITM", 36 },
    { "RES_NON_DRAM", 37 },
};

static const struct pmu_format whole_words[] = {
    { "config", 0, UINT64_MAX },
    { "config1", 1, UINT64_MAX },
    { "config2", 2, UINT64_MAX },
};

bool config_is_offcore(uint64_t config)
{
    uint64_t code = config & 0xff;

    return code == 0xb7 || code == 0xbb || code == 0x2a || code == 0x2b;
}

static const struct pmu_format *find_format(const struct pmu *pmu, const char *key)
{
    for (size_t i = 0; i < pmu->n_formats; i++) {
        if (strcasecmp(pmu->formats[i].name, key) == 0)
            return &pmu->formats[i];
    }
    for (size_t i = 0; i < ARRAY_LEN(whole_words); i++) {
        if (strcasecmp(whole_words[i].name, key) == 0)
            return &whole_words[i];
    }
    return NULL;
}

/* perf's and libpfm's terms that do not change what is counted. Most are about samples. */
static bool is_harmless(const char *key)
{
    static const char *const keys[] = { "period",     "freq",         "metric-id",  "percore",
                                        "call-graph", "stack-size",   "max-stack",  "branch_type",
                                        "time",       "nr",           "inherit",    "no-inherit",
                                        "overwrite",  "no-overwrite", "aux-output", "aux-sample-size",
                                        "precise",    "excl" };

    for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
        if (strcasecmp(keys[i], key) == 0)
            return true;
    }
    return false;
}

static bool is_field_of_some_core(const char *key)
{
    for (size_t i = 0; core_format_name_at(i); i++) {
        if (strcasecmp(core_format_name_at(i), key) == 0)
            return true;
    }
    return false;
}

bool term_is_field(const struct pmu *pmu, const char *key)
{
    return find_format(pmu, key) || (is_harmless(key) && !pmu_find_alias(pmu, key)) ||
           (pmu->kind == PMU_CORE && is_field_of_some_core(key));
}

bool term_only_modifies(const char *key)
{
    return is_harmless(key) || strcasecmp(key, "cmask") == 0 || strcasecmp(key, "inv") == 0 ||
           strcasecmp(key, "edge") == 0;
}

static int add_response_bit(const char *keyword, uint64_t *value, struct error *err)
{
    struct suggestions near = { .word = keyword };

    for (size_t i = 0; i < ARRAY_LEN(response_bits); i++) {
        if (strcasecmp(response_bits[i].name, keyword) == 0) {
            *value |= UINT64_C(1) << response_bits[i].bit;
            return 0;
        }
        suggestions_offer(&near, response_bits[i].name);
    }
    return error_set(err, -EINVAL, "'%s' is not an offcore response keyword; %s", keyword,
                     did_you_mean(&near, "write it like rsp=REQ_DMND_RFO+RES_ANY, or give a number").text);
}

static int parse_response(const struct core *core, const char *text, uint64_t *ret, struct error *err)
{
    char copy[SPEC_MAX + 1];
    uint64_t value = 0;

    (void)snprintf(copy, sizeof(copy), "%s", text);
    for (char *rest = copy; rest;) {
        int r = add_response_bit(trim(strsep(&rest, "+")), &value, err);
        if (r < 0)
            return r;
    }
    if (!(core->facts.features & HAS_FREEBSD_RESPONSE_BITS))
        return error_set(err, -ENOENT, "the keywords name another CPU's bits; on %s, give a number",
                         core->type.cpu_name);
    *ret = value;
    return 0;
}

static int parse_value(const struct core *core, const struct term *term, uint64_t *ret, struct error *err)
{
    int r = parse_number(term->value, ret);

    if (r == -ERANGE)
        return error_set(err, -EINVAL, "%s=%s is too wide for 64 bits", term->key, term->value);
    if (r < 0 && strcasecmp(term->key, "offcore_rsp") == 0)
        return parse_response(core, term->value, ret, err);
    if (r < 0)
        return error_set(err, -EINVAL, "%s=%s is not a number; write it in decimal, or in hex after 0x",
                         term->key, term->value);
    return 0;
}

static int unknown_field(const struct pmu *pmu, const char *key, struct error *err)
{
    struct suggestions near = { .word = key };

    if (pmu->kind == PMU_CORE && is_field_of_some_core(key))
        return error_set(err, -ENOENT, "this machine's %s PMU has no field '%s'", pmu->name, key);
    for (size_t i = 0; i < pmu->n_formats; i++)
        suggestions_offer(&near, pmu->formats[i].name);
    suggestions_offer(&near, "name");
    /* We know the fields of core PMUs, but other PMUs of one name differ from machine to machine. */
    return error_set(err, pmu->kind == PMU_SHARED && near.n == 0 ? -ENOENT : -EINVAL,
                     "the %s PMU has no field '%s'; %s", pmu->name, key,
                     did_you_mean(&near, "its fields are the files of its format/ directory in sysfs").text);
}

/* libpfm's fe_thres is bits 8 to 19 of MSR_PEBS_FRONTEND, where its low byte asks for bubbles. */
static int set_bubble_cycles(const struct core *core, const struct term *term, struct event *event,
                             struct error *err)
{
    enum { FRONTEND_RETIRED = 0xc6, BUBBLES = 0x06, SHIFT = 8, MAX_CYCLES = 0xfff };
    uint64_t *filter = &event->attr.config[1], cycles = 0;
    const uint64_t own = *filter >> SHIFT & MAX_CYCLES;

    int r = parse_value(core, term, &cycles, err);
    if (r < 0 || cycles == 0)
        return r;
    if (cycles > MAX_CYCLES)
        return error_set(err, -EINVAL, "fe_thres=%s is too wide: the most is %d", term->value, MAX_CYCLES);
    if ((event->attr.config[0] & 0xff) != FRONTEND_RETIRED || (*filter & 0xff) != BUBBLES ||
        (own > 1 && own != cycles))
        return error_set(err, -EINVAL, "fe_thres= is for an event such as FRONTEND_RETIRED:IDQ_4_BUBBLES");
    *filter = (*filter & ~((uint64_t)MAX_CYCLES << SHIFT)) | cycles << SHIFT;
    return 0;
}

int term_apply(const struct core *core, const struct term *term, struct event *event, struct error *err)
{
    const struct pmu_format *format = find_format(event->pmu, term->key);
    uint64_t value = 1, bits = 0;

    if (!format && is_harmless(term->key))
        return 0;
    if (!format && term->value && strcasecmp(term->key, "fe_thres") == 0)
        return set_bubble_cycles(core, term, event, err);
    int r = term->value && term_is_field(event->pmu, term->key) ? parse_value(core, term, &value, err) : 0;
    /* Lists that were made for many CPUs set every field. One that is 0 asks for nothing. */
    if (r < 0 || (!format && value == 0))
        return r;
    if (!format)
        return unknown_field(event->pmu, term->key, err);
    if (event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE)
        return error_set(err, -EINVAL, "%s needs an event with a raw code; use the CPU's own name for it",
                         term->key);
    if (format->word >= ARRAY_LEN(event->attr.config))
        return error_set(err, -ENOENT, "%s lies in config%u, which pmustatd cannot set", term->key,
                         format->word);

    for (uint64_t mask = format->mask; mask; mask &= mask - 1, value >>= 1)
        bits |= value & 1 ? mask & -mask : 0;
    if (value) {
        int width = __builtin_popcountll(format->mask);
        return error_set(err, -EINVAL, "%s=%s is too wide: the field has %d bit%s, so the most is %#" PRIx64,
                         term->key, term->value, width, width == 1 ? "" : "s", (UINT64_C(1) << width) - 1);
    }
    event->attr.config[format->word] = (event->attr.config[format->word] & ~format->mask) | bits;
    return 0;
}

int alias_apply(const struct core *core, const struct pmu_alias *alias, const struct spec *spec,
                struct event *event, struct error *err)
{
    struct spec own;

    if (alias->snapshot)
        return error_set(err, -EINVAL, "%s is a level and not a count, so it cannot be added up",
                         alias->name);
    int r = spec_parse_terms(alias->terms, &own, err);
    for (size_t i = 0; r >= 0 && i < own.n_terms; i++) {
        const struct term *term = &own.terms[i];

        if (!term->value || strcmp(term->value, "?") != 0)
            r = term_apply(core, term, event, err);
        else if (!spec_has_term(spec, term->key))
            return error_set(err, -EINVAL, "%s needs a value; write it like %s/%s,%s=1/", alias->name,
                             event->pmu->name, alias->name, term->key);
    }
    if (r < 0)
        return error_set(err, -ENOENT, "%s is defined as '%s', but %s", alias->name, alias->terms,
                         err->message);
    event->scale = alias->scale;
    return 0;
}
