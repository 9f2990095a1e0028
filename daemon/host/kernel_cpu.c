#include "pmustatd/host/kernel_cpu.h"

#include <sched.h>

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

bool kernel_cpu_is_guest(void)
{
    return cpuid(1).ecx >> 31;
}

bool kernel_cpu_is_denied_slots(void)
{
    enum { SLOTS_COUNTER = 3 };
    const struct cpuid_leaf pmu = cpuid(0xa);
    /* EDX has the length of the first run of fixed counters, and from version 5 ECX has a bit for each. */
    const bool has_slots = (pmu.edx & 0x1f) > SLOTS_COUNTER || (pmu.ecx >> SLOTS_COUNTER & 1);

    return kernel_cpu_is_guest() && !has_slots;
}

#else

bool kernel_cpu_is_guest(void)
{
    return false;
}

bool kernel_cpu_is_denied_slots(void)
{
    return false;
}

#endif

int kernel_cpu_current(void)
{
    return sched_getcpu();
}

void kernel_cpu_do_arithmetic(void)
{
    volatile double __attribute__((vector_size(16))) doubles = { 1, 1 };
    volatile float __attribute__((vector_size(16))) singles = { 1, 1, 1, 1 };
    volatile double one_double = 1;
    volatile float one_single = 1;

    for (int i = 0; i < 1000; i++) {
        doubles = doubles * doubles;
        singles = singles * singles;
        one_double = one_double * one_double;
        one_single = one_single * one_single;
    }
}
