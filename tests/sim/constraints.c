/* Which counters an event may use, and whether a set of events can all have one. */
#include "sim/model.h"

#define FIXED(n) (UINT32_C(1) << (FIXED_SHIFT + (n)))

enum { ANY_THREAD = 1 << 21, GENERAL_MASK = (1 << FIXED_SHIFT) - 1 };

/* Event codes `first` to `last`, with any umask if it is 0. The first row that matches decides. */
struct restriction {
    uint8_t first, last, umask, counters;
};

/* After the constraint tables of arch/x86/events/intel/core.c. */
static const struct restriction haswell[] = {
    { 0x48, 0x48, 0x01, 0x4 }, { 0xc0, 0xc0, 0x01, 0x2 }, { 0xcd, 0xcd, 0, 0x8 }, { 0xa3, 0xa3, 0x08, 0x4 },
    { 0xa3, 0xa3, 0x0c, 0x4 }, { 0xa3, 0xa3, 0x04, 0xf }, { 0xd0, 0xd3, 0, 0xf }, { 0 },
};
static const struct restriction skylake[] = {
    { 0xc0, 0xc0, 0x01, 0x2 }, { 0xd0, 0xd2, 0, 0xf }, { 0xcd, 0xcd, 0, 0xf }, { 0xc6, 0xc6, 0, 0xf }, { 0 },
};
static const struct restriction icelake[] = {
    { 0x03, 0x0a, 0, 0xf },     { 0x1f, 0x28, 0, 0xf },
    { 0x32, 0x32, 0, 0xf },     { 0x48, 0x56, 0, 0xf },
    { 0x60, 0x8b, 0, 0xf },     { 0xa3, 0xa3, 0x04, 0xff },
    { 0xa3, 0xa3, 0x10, 0xff }, { 0xa3, 0xa3, 0x14, 0xff },
    { 0xa3, 0xa3, 0, 0xf },     { 0xa8, 0xb0, 0, 0xf },
    { 0xb7, 0xbd, 0, 0xf },     { 0xd0, 0xe6, 0, 0xf },
    { 0xef, 0xf4, 0, 0xf },     { 0 },
};
static const struct restriction golden_cove[] = {
    { 0x2e, 0x2e, 0, 0xff },   { 0x3c, 0x3c, 0, 0xff },   { 0x01, 0x8f, 0, 0xf },
    { 0xa3, 0xa3, 0x01, 0xf }, { 0xa3, 0xa3, 0x02, 0xf }, { 0xa3, 0xa3, 0x08, 0xf },
    { 0xa4, 0xa4, 0x04, 0x1 }, { 0xa4, 0xa4, 0x08, 0x1 }, { 0xcd, 0xcd, 0x02, 0x1 },
    { 0xce, 0xce, 0, 0x1 },    { 0xd0, 0xdf, 0, 0xf },    { 0 },
};
static const struct restriction lion_cove[] = {
    { 0x20, 0x20, 0, 0xf },    { 0x48, 0x48, 0x01, 0x4 }, { 0xa4, 0xa4, 0x04, 0x1 },
    { 0xa4, 0xa4, 0x08, 0x1 }, { 0xa4, 0xa4, 0x10, 0x8 }, { 0 },
};

uint32_t model_general_counters(const struct core_model *model)
{
    return (UINT32_C(1) << model->n_general) - 1;
}

uint32_t model_fixed_counters(const struct core_model *model)
{
    if (model_is_intel(model))
        return FIXED(0) | FIXED(1) | FIXED(2) | (model->has_slots ? FIXED(3) : 0);
    return model->family == CORE_POWER ? FIXED(0) | FIXED(1) : model->family == CORE_ARM ? FIXED(0) : 0;
}

static uint32_t intel_counters(const struct core_model *model, uint64_t config)
{
    static const struct restriction *const tables[CORE_ZEN1] = {
        [CORE_HASWELL] = haswell, [CORE_BROADWELL] = haswell,       [CORE_SKYLAKE] = skylake,
        [CORE_ICELAKE] = icelake, [CORE_GOLDEN_COVE] = golden_cove, [CORE_LION_COVE] = lion_cove,
    };
    const uint32_t general = model_general_counters(model);
    const uint64_t code = config & 0xff, umask = config >> 8 & 0xff;
    const uint64_t last_metric = model->family == CORE_ICELAKE ? 0x83 : 0x87;

    if (code == 0 && umask >= 0x80)
        return model->has_slots && umask <= last_metric && config <= 0xffff
                   ? UINT32_C(1) << (METRIC_SHIFT + umask - 0x80)
                   : 0;
    switch (config & ~(uint64_t)ANY_THREAD) {
    case 0x00c0:
        return FIXED(0) | general;
    case 0x003c:
        return FIXED(1) | general;
    case 0x0100:
        return FIXED(0);
    case 0x0300:
        return FIXED(2);
    case 0x0400:
        return model->has_slots ? FIXED(3) : 0;
    default:
        break;
    }
    for (const struct restriction *row = tables[model->family]; row && row->counters; row++) {
        if (code >= row->first && code <= row->last && (!row->umask || row->umask == umask))
            return row->counters & general;
    }
    return general;
}

static uint32_t power_counters(uint64_t config)
{
    const unsigned pmc = config >> 16 & 0xf;

    /* These two have alternative codes that PMC1 to PMC4 can count. */
    if (config == 0x500fa || config == 0x600f4)
        return FIXED(pmc - 5) | 0xf;
    return pmc == 0 ? 0xf : pmc <= 4 ? UINT32_C(1) << (pmc - 1) : 0;
}

struct constraint model_constraint(const struct core_model *model, uint64_t config)
{
    const uint32_t general = model_general_counters(model);

    if (model_is_intel(model))
        return (struct constraint){
            .counters = intel_counters(model, config),
            .halves = model->family == CORE_HASWELL && model->smt_on && (config & 0xfc) == 0xd0,
        };
    if (model->family == CORE_POWER)
        return (struct constraint){ .counters = power_counters(config) };
    if (model->family == CORE_ARM)
        return (struct constraint){ .counters = config == 0x11 ? FIXED(0) | general : general };
    if ((config & 0xf000000ff) == 0x003)
        return (struct constraint){ .counters = general & 0x55, .pair = true };
    return (struct constraint){ .counters = general };
}

/* As perf_assign_events(): the choosiest events first, and a fixed counter before a general one. */
bool constraints_fit(const struct core_model *model, const struct constraint *events, size_t n_events)
{
    enum { MAX_COUNTERS = 32 };
    uint8_t weights[MAX_COUNTERS];
    uint32_t weights_left = 0, used = 0;
    unsigned n_general = model->n_general;

    if (n_events > MAX_COUNTERS)
        return false;
    for (size_t i = 0; i < n_events; i++) {
        weights[i] = (uint8_t)__builtin_popcount(events[i].counters);
        weights_left |= UINT32_C(1) << weights[i];
        if (events[i].halves)
            n_general = model->n_general / 2;
    }
    for (; weights_left; weights_left &= weights_left - 1) {
        for (size_t i = 0; i < n_events; i++) {
            if (weights[i] != __builtin_ctz(weights_left))
                continue;
            uint32_t choices = events[i].counters & ~used & (events[i].pair ? ~used >> 1 : UINT32_MAX);
            if (choices > GENERAL_MASK)
                choices &= ~(uint32_t)GENERAL_MASK;
            if (!choices)
                return false;
            used |= (events[i].pair ? UINT32_C(3) : UINT32_C(1)) << __builtin_ctz(choices);
        }
    }
    return (unsigned)__builtin_popcount(used & GENERAL_MASK) <= n_general;
}
