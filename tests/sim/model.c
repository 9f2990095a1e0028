#include "sim/model.h"

#include <linux/perf_event.h>
#include <string.h>

static bool is_among(unsigned model, const char *models)
{
    return model > 0 && model <= 0xff && strchr(models, (int)model);
}

static struct core_model identify_intel(unsigned number, const char *pmu_name, bool smt_on)
{
    const unsigned n_shared = smt_on ? 4 : 8;
    bool is_atom = strcmp(pmu_name, "cpu") != 0 && strcmp(pmu_name, "cpu_core") != 0;
    const bool is_lion_cove = is_among(number, "\xbd\xc5\xc6\xcc\xd5\xe5");

    if (is_among(number, "\xaf\xb6") || (is_atom && is_among(number, "\xaa\xac\xb5")) ||
        (number == 0xc5 && strcmp(pmu_name, "cpu_lowpower") == 0))
        return (struct core_model){ .family = CORE_CRESTMONT, .n_general = 8, .width = 6 };
    /* Darkmont's width is not published. A preset must not take it for Skymont's. */
    if ((is_atom && is_lion_cove) || number == 0xdd)
        return (struct core_model){ .family = CORE_SKYMONT, .n_general = 8, .width = number >= 0xcc ? 9 : 8 };
    if (is_lion_cove)
        return (struct core_model){ .family = CORE_LION_COVE, .n_general = 10, .width = 8 };
    if (is_among(number, "\x86\x96\x9c"))
        return (struct core_model){ .family = CORE_TREMONT, .n_general = 4, .width = 4 };
    if (is_atom || number == 0xbe)
        return (struct core_model){ .family = CORE_GRACEMONT, .n_general = 6, .width = 5 };
    if (is_among(number, "\x5c\x5f\x7a"))
        return (struct core_model){ .family = CORE_GOLDMONT, .n_general = 4, .width = 3 };
    if (is_among(number, "\x3c\x3f\x45\x46"))
        return (struct core_model){ .family = CORE_HASWELL, .n_general = n_shared, .width = 4 };
    if (is_among(number, "\x3d\x47\x4f\x56"))
        return (struct core_model){ .family = CORE_BROADWELL, .n_general = n_shared, .width = 4 };
    if (is_among(number, "\x4e\x55\x5e\x8e\x9e\xa5\xa6"))
        return (struct core_model){
            .family = CORE_SKYLAKE, .n_general = n_shared, .width = 4, .has_avx512 = number == 0x55
        };
    if (is_among(number, "\x6a\x6c\x7d\x7e\x8c\x8d\xa7"))
        return (struct core_model){ .family = CORE_ICELAKE, .n_general = 8, .width = 5, .has_avx512 = true };
    if (is_among(number, "\x8f\xad\xae\xcf"))
        return (struct core_model){
            .family = CORE_GOLDEN_COVE, .n_general = 8, .width = 6, .has_avx512 = true, .has_half = true
        };
    if (is_among(number, "\x97\x9a\xaa\xac\xb5\xb7\xba\xbf"))
        return (struct core_model){ .family = CORE_GOLDEN_COVE, .n_general = 8, .width = 6 };
    return (struct core_model){ .family = CORE_OLD_INTEL, .n_general = 4, .width = 4 };
}

static struct core_model identify_amd(unsigned family, unsigned number)
{
    if (family >= 0x1a)
        return (struct core_model){ .family = CORE_ZEN5, .n_general = 6, .width = 8 };
    if (family == 0x17 && (number < 0x30 || (number >= 0x50 && number <= 0x5f)))
        return (struct core_model){ .family = CORE_ZEN1, .n_general = 6, .width = 6 };
    bool is_zen4 = family == 0x19 && ((number >= 0x10 && number <= 0x1f) || number >= 0x60);
    return (struct core_model){ .family = is_zen4 ? CORE_ZEN4 : CORE_ZEN, .n_general = 6, .width = 6 };
}

static struct core_model identify_arm(uint32_t midr)
{
    struct core_model model = { .family = CORE_ARM,
                                .n_general = 6,
                                .width = 8,
                                .frontend_flush = 1,
                                .backend_flush = 3,
                                .refill_cycles = 4,
                                .sve_quadwords = 1 };
    const uint32_t part = midr >> 4 & 0xfff, variant = midr >> 20 & 0xf, revision = midr & 0xf;

    if (part == 0xd40) { /* V1 */
        model.frontend_flush = 4;
        model.backend_flush = 0;
        model.sve_quadwords = 2;
    } else if (part == 0xd49) { /* N2 */
        model.width = 5;
        model.stall_erratum = variant == 0 && revision < 3;
    } else if (part == 0xd8e || part == 0xd83 || part == 0xd84) { /* N3 and V3 */
        model.width = part == 0xd8e ? 5 : 10;
        model.refill_cycles = model.frontend_flush = 3;
        model.backend_flush = 0;
    } else if (midr >> 24 == 0xc0) { /* Ampere, whose formulas know no refill */
        model.width = 4;
        model.refill_cycles = model.frontend_flush = model.backend_flush = 0;
    } else if (midr >> 24 == 0x46) { /* A64FX */
        model.n_general = 8;
        model.sve_quadwords = 4;
        model.has_half = true;
    }
    return model;
}

struct core_model model_identify(const struct cpu_identity *identity, const char *pmu_name, bool smt_on,
                                 bool guest)
{
    struct core_model model;

    if (identity->arch == CPU_ARCH_ARM64)
        model = identify_arm(identity->midr);
    else if (identity->arch == CPU_ARCH_POWER)
        model = (struct core_model){
            .family = CORE_POWER, .n_general = 4, .width = 8, .is_power9 = identity->pvr >> 16 == 0x4e
        };
    else if (strcmp(identity->vendor, "AuthenticAMD") == 0)
        model = identify_amd(identity->family, identity->model);
    else
        model = identify_intel(identity->model, pmu_name, smt_on);

    bool is_small = model.family >= CORE_GOLDMONT && model.family <= CORE_SKYMONT;
    model.smt_on = smt_on && !is_small && model.family != CORE_LION_COVE;
    model.hertz = is_small ? 2.1e9 : 2.9e9;
    model.has_slots = !guest && model.family >= CORE_ICELAKE && model.family <= CORE_LION_COVE;
    return model;
}

bool model_is_intel(const struct core_model *model)
{
    return model->family < CORE_ZEN1;
}

int model_generic_event(const struct core_model *model, uint64_t id, uint64_t *ret)
{
    /* By perf_hw_id: cycles, instructions, cache references and misses, branches and their misses,
     * bus cycles, frontend and backend stalls, reference cycles. */
    static const uint64_t intel[] = { 0x3c, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5, 0x13c, 0, 0, 0x300 };
    static const uint64_t amd[] = { 0x76, 0xc0, 0xff60, 0x964, 0xc2, 0xc3, 0, 0xa9, 0, 0 };
    static const uint64_t arm[] = { 0x11, 0x08, 0x04, 0x03, 0x21, 0x10, 0x1d, 0x23, 0x24, 0 };
    static const uint64_t power[] = { 0x600f4, 0x500fa, 0x100fc, 0x3e054, 0x4d05e, 0x400f6, 0, 0, 0, 0 };
    const uint64_t *codes = model_is_intel(model)         ? intel
                            : model->family == CORE_ARM   ? arm
                            : model->family == CORE_POWER ? power
                                                          : amd;

    if (id >= PERF_COUNT_HW_MAX || !codes[id])
        return -ENOENT;
    /* The driver of POWER9 takes PM_LD_MISS_L1_FIN. */
    *ret = model->is_power9 && id == PERF_COUNT_HW_CACHE_MISSES ? 0x2c04e : codes[id];
    return 0;
}
