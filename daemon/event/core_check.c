#include "core_check.h"

#include <inttypes.h>
#include <string.h>

#include "terms.h"

/* USR, OS, INT and EN. Codes from libpfm and from manuals have them set, and the kernel sets its own. */
#define X86_CONTROL_BITS UINT64_C(0x530000)

enum { INTEL_SLOTS = 0x0400, INTEL_FIRST_METRIC = 0x8000, INTEL_LAST_METRIC = 0x8700 };
enum { ARM_SW_INCR = 0x00, ARM_CHAIN = 0x1e, ARM_LAST_COMMON = 0x3f };

static bool sysfs_lists(const struct core *core, uint64_t config)
{
    const struct spec no_terms = { 0 };
    struct error ignored;

    for (size_t i = 0; i < core->pmu->n_aliases; i++) {
        struct event event = { .pmu = core->pmu, .attr.type = UINT32_MAX };
        if (alias_apply(core, &core->pmu->aliases[i], &no_terms, &event, &ignored) == 0 &&
            event.attr.config[0] == config)
            return true;
    }
    return false;
}

/* x86_pmu_hw_config() drops the bits that it does not know. */
static int check_bits(const struct pmu *pmu, const struct event *event, struct error *err)
{
    static const char *const words[] = { "config", "config1", "config2" };

    for (unsigned word = 0; pmu->n_formats > 0 && word < ARRAY_LEN(words); word++) {
        uint64_t stray = event->attr.config[word];

        for (size_t i = 0; i < pmu->n_formats; i++)
            stray &= pmu->formats[i].word == word ? ~pmu->formats[i].mask : UINT64_MAX;
        if (word == 0 && stray == UINT64_C(1) << 21)
            return error_set(err, -ENOENT, "this machine's %s PMU has no field 'any'", pmu->name);
        if (stray)
            return error_set(err, -ENOENT, "bits %#" PRIx64 " of %s are in no field of this machine's %s PMU",
                             stray, words[word], pmu->name);
    }
    return 0;
}

static bool is_own_offcore_code(const struct core *core, uint64_t config)
{
    const uint64_t code = config & 0xffff;

    return code != 0 && (code == core->facts.offcore[0] || code == core->facts.offcore[1]);
}

static int check_intel(const struct core *core, struct event *event, struct error *err)
{
    const uint64_t config = event->attr.config[0], code = config & 0xffff;

    /* x86_pmu_extra_regs() passes over a code that it does not know, and the filter is never written. */
    if (core->facts.known && event->attr.config[1] && config_is_offcore(config) &&
        !is_own_offcore_code(core, config))
        return core->facts.offcore[0]
                   ? error_set(err, -ENOENT,
                               "that is another CPU's offcore code; this one's is event=%#" PRIx64
                               ",umask=%#" PRIx64,
                               core->facts.offcore[0] & 0xff, core->facts.offcore[0] >> 8)
                   : error_set(err, -ENOENT, "this CPU has no offcore response register");

    /* Catalogs give these two codes for the first fixed counters, but the kernel has no 0x0200. */
    if (code == 0x0200)
        event->attr.config[0] = (config & ~code) | 0x003c;
    if (code == 0x0100 && !(core->facts.features & HAS_SLOTS) && core->facts.known)
        event->attr.config[0] = (config & ~code) | 0x00c0;

    if (code == INTEL_SLOTS)
        event->role = EVENT_SLOTS;
    else if ((code & 0xff) == 0 && code >= INTEL_FIRST_METRIC && code <= INTEL_LAST_METRIC)
        event->role = EVENT_TOPDOWN_METRIC;
    else if (code == 0x0300 && (config & ~(code | UINT64_C(1) << 21)))
        return error_set(err, -EINVAL,
                         "reference cycles run on a fixed counter, which has no cmask, inv or edge");
    else
        return 0;
    if (config != code || event->attr.config[1])
        return error_set(err, -EINVAL, "slots and topdown-* take no cmask, inv, edge or other filter");
    if (!sysfs_lists(core, code))
        return error_set(err, -ENOENT, "the kernel does not offer %s on this machine's %s PMU",
                         code == INTEL_SLOTS ? "the slots counter" : "this top-down metric", core->pmu->name);
    return 0;
}

bool core_event_lacks_response(const struct core *core, const struct event *event)
{
    return event->attr.config[1] == 0 && is_own_offcore_code(core, event->attr.config[0]);
}

/* The driver lists the common events that the core says it implements. The others would read 0. */
static int check_arm(const struct core *core, const struct event *event, struct error *err)
{
    const uint64_t code = event->attr.config[0];

    if (code <= ARM_LAST_COMMON && code != ARM_SW_INCR && code != ARM_CHAIN &&
        pmu_find_alias(core->pmu, "cpu_cycles") && !sysfs_lists(core, code))
        return error_set(err, -ENOENT, "this machine's %s PMU does not implement event %#" PRIx64,
                         core->pmu->name, code);
    return 0;
}

int core_event_check(const struct core *core, struct event *event, struct error *err)
{
    if (core->identity->arch == CPU_ARCH_X86)
        event->attr.config[0] &= ~X86_CONTROL_BITS;
    /* POWER's formats leave out bits that its catalogs use, and its driver refuses a bad code itself. */
    int r = core->facts.vendor == VENDOR_IBM ? 0 : check_bits(core->pmu, event, err);
    if (r < 0)
        return r;
    if (core->facts.vendor == VENDOR_INTEL)
        return check_intel(core, event, err);
    return core->facts.vendor == VENDOR_ARM ? check_arm(core, event, err) : 0;
}
