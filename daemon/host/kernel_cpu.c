#include "kernel_cpu.h"

#if defined(__x86_64__)
#include <cpuid.h>

struct cpuid_leaf {
    unsigned eax, ebx, ecx, edx;
};

/* All 0 for a leaf that the CPU lacks. */
static struct cpuid_leaf cpuid(unsigned number)
{
    struct cpuid_leaf leaf = { 0 };

    (void)__get_cpuid(number, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
}

static bool is_guest(void)
{
    return cpuid(1).ecx >> 31;
}

bool kernel_cpu_is_denied_slots(void)
{
    enum { SLOTS_COUNTER = 3 };
    const struct cpuid_leaf pmu = cpuid(0xa);
    /* EDX has the length of the first run of fixed counters, and from version 5 ECX has a bit for each. */
    const bool has_slots = (pmu.edx & 0x1f) > SLOTS_COUNTER || (pmu.ecx >> SLOTS_COUNTER & 1);

    return is_guest() && !has_slots;
}

#else

bool kernel_cpu_is_denied_slots(void)
{
    return false;
}

#endif
