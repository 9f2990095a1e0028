/* filler.c: event_resolve_filler(). */
#include "pmustatd/event/event.h"

int event_resolve_filler(const struct resolver *resolver, const struct core_type *type, struct event *ret,
                         struct error *err)
{
    static const char *const spellings[] = {
        [CPU_ARCH_UNKNOWN] = "branch-misses",
        [CPU_ARCH_X86] = "branch-misses",
        [CPU_ARCH_ARM64] = "r10",   /* BR_MIS_PRED */
        [CPU_ARCH_POWER] = "r4080", /* PM_INST_FROM_L1: most other events name their counter */
    };

    return event_resolve(resolver, type, spellings[type->pmu->identity.arch], ret, err);
}
