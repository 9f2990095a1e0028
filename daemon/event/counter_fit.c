/* counter_fit.c: which events can be on the counters together. The rules are those of the drivers' constraint
 * tables. */
#include <assert.h>
#include <linux/perf_event.h>
#include <string.h>

#include "pmustatd/event/cpus.h"
#include "terms.h"

/* A set of counters has the general ones from bit 0, and the fixed ones from this bit. */
enum { FIRST_FIXED = MAX_GENERAL_COUNTERS, N_COUNTERS = 32 };
#define FIXED(index) (UINT32_C(1) << (FIRST_FIXED + (index)))
#define INTEL_ANY_THREAD (UINT64_C(1) << 21)

struct assignment {
    uint32_t usable[N_COUNTERS]; /* for each event */
    size_t n_events;
    size_t holder[N_COUNTERS]; /* for each counter: 1 + its event, or 0 */
};

/* Kuhn's matching: takes a free counter, or one whose holder can move. */
static bool place(struct assignment *assignment, size_t event,
                  uint32_t *tried) /* NOLINT(misc-no-recursion) */
{
    for (unsigned counter = 0; counter < N_COUNTERS; counter++) {
        if (!((assignment->usable[event] & ~*tried) >> counter & 1))
            continue;
        *tried |= UINT32_C(1) << counter;
        if (!assignment->holder[counter] || place(assignment, assignment->holder[counter] - 1, tried)) {
            assignment->holder[counter] = event + 1;
            return true;
        }
    }
    return false;
}

static bool add(struct assignment *assignment, uint32_t usable)
{
    uint32_t tried = 0;

    if (assignment->n_events == N_COUNTERS)
        return false;
    assignment->usable[assignment->n_events] = usable;
    return place(assignment, assignment->n_events++, &tried);
}

static bool is_raw(const struct event *event)
{
    return event->attr.type != PERF_TYPE_HARDWARE && event->attr.type != PERF_TYPE_HW_CACHE;
}

/* Catalogs restrict an event by its code and umask. 0 if none lists it. */
static uint32_t listed_counters(const struct core *core, uint64_t code)
{
    uint32_t counters = 0;

    for (size_t i = 0; i < core->catalog.n_events; i++)
        counters |= (core->catalog.events[i].config & 0xffff) == code ? core->catalog.events[i].counters : 0;
    if (counters)
        return counters;
    NAME_SECTION_FOREACH(name, core->facts.section) {
        const struct event_definition event = name_section_decode(name);
        counters |= (event.config & 0xffff) == code ? event.counters : 0;
    }
    return counters;
}

static bool is_memory_event(uint64_t config)
{
    return (config & 0xff) >= 0xd0 && (config & 0xff) <= 0xd3;
}

static uint32_t intel_counters(const struct core *core, uint64_t config, uint32_t general)
{
    const uint64_t unfiltered = config & ~INTEL_ANY_THREAD, select = config & 0xff;
    uint32_t listed = listed_counters(core, config & 0xffff);

    if (unfiltered == 0x00c0 || unfiltered == 0x003c)
        return general | FIXED(unfiltered == 0x003c);
    if (select == 0 && (config & 0xffff) >= 0x0100 && (config & 0xffff) <= 0x0400)
        return FIXED((config >> 8 & 0xff) - 1);
    if (!listed && (core->facts.features & HAS_RESTRICTED_CODES) &&
        ((select < 0x90 && select != 0x2e && select != 0x3c) || (select & 0xf0) == 0xd0))
        listed = 0xf;
    /* The lists are for SMT on. With it off, most events can use the sibling's four as well. */
    if (listed == 0xf && (core->facts.features & HAS_SIBLINGS_COUNTERS) && !is_memory_event(config) &&
        select != 0xcd)
        listed = 0xff;
    return listed ? listed & general : general;
}

/* Bits 19:16 name the one PMC that can count the event. PMC5 and PMC6 are in effect fixed. */
static uint32_t power_counters(uint64_t config, uint32_t general)
{
    const unsigned pmc = config >> 16 & 0xf;

    if (config == 0x500fa || config == 0x600f4)
        return FIXED(pmc) | (pmc == 5 ? 1 << 3 : 1 << 1); /* the driver knows 0x400fa and 0x200f4 for them */
    return pmc ? UINT32_C(1) << (pmc - 1) & general : general;
}

static uint32_t usable_counters(const struct core *core, const struct event *event, uint32_t general)
{
    const uint64_t config = event->attr.config[0];

    if (!is_raw(event))
        return general;
    switch (core->facts.vendor) {
    case VENDOR_INTEL:
        return intel_counters(core, config, general);
    case VENDOR_IBM:
        return power_counters(config, general);
    case VENDOR_ARM:
        return config == 0x11 ? general | FIXED(0) : general;
    default:
        return general;
    }
}

/* Intel's config1 goes into a register that events share: two for offcore, one for each other kind. */
static bool filters_fit(const struct event *const *events, size_t n_events)
{
    enum { OFFCORE, LOAD_LATENCY, FRONTEND, N_KINDS };
    uint64_t values[N_KINDS][2] = { 0 };

    for (size_t i = 0; i < n_events; i++) {
        const uint64_t *config = events[i]->attr.config, select = config[0] & 0xff;
        int kind = select == 0xcd || select == 0xd0 || select == 0x0b ? LOAD_LATENCY : FRONTEND;

        if (config_is_offcore(config[0]))
            kind = OFFCORE;
        if (config[1] == 0 || values[kind][0] == config[1] || values[kind][1] == config[1])
            continue;
        if (values[kind][kind == OFFCORE])
            return false;
        values[kind][values[kind][0] != 0] = config[1];
    }
    return true;
}

bool cpu_events_fit(const struct resolver *resolver, const struct core_type *type,
                    const struct event *const *events, size_t n_events)
{
    const struct core *core = resolver_core(resolver, type);
    const bool smt_on = resolver->machine->smt_on;
    unsigned n_general = core->facts.n_general;
    struct assignment assignment = { 0 };
    uint32_t metrics = 0;
    bool halved = false;

    if (!smt_on && (core->facts.features & HAS_SIBLINGS_COUNTERS))
        n_general *= 2;
    assert(n_general <= MAX_GENERAL_COUNTERS);
    const uint32_t general = (UINT32_C(1) << n_general) - 1;

    for (size_t i = 0; i < n_events; i++) {
        const uint64_t config = events[i]->attr.config[0];

        assert(events[i]->pmu == core->pmu);
        if (events[i]->role == EVENT_TOPDOWN_METRIC) {
            const uint32_t field = UINT32_C(1) << (config >> 8 & 7);
            if (metrics & field)
                return false;
            metrics |= field;
            continue;
        }
        if (!add(&assignment, usable_counters(core, events[i], general)))
            return false;
        if (!is_raw(events[i]))
            continue;
        /* AMD's FLOP event takes an even and an odd counter. As no event is restricted, any two will do. */
        if (core->facts.vendor == VENDOR_AMD && (config & 0xf000000ff) == 0x03 && !add(&assignment, general))
            return false;
        halved |= smt_on && (core->facts.features & HAS_SMT_LEAK) && is_memory_event(config);
    }
    if (halved) {
        size_t n_used = assignment.n_events;
        uint32_t wanted = 0;
        for (size_t i = 0; i < assignment.n_events; i++)
            wanted |= assignment.usable[i];
        n_used -= (size_t)__builtin_popcount(wanted >> FIRST_FIXED);
        if (n_used > n_general / 2)
            return false;
    }
    return core->facts.vendor != VENDOR_INTEL || filters_fit(events, n_events);
}
