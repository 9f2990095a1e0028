/* What each event counts. The true quantities come first and the events are derived from them, by turning
 * the vendors' formulas round, so a preset gets the truth back only if its codes and weights are right. */
#include <math.h>

#include "sim/model.h"
#include "sim/random.h"

struct truth {
    double of[SIM_N_QUANTITIES];
    double mispredicts, clears; /* occurrences, not slots */
    double dropped;             /* slots that Intel's frontend events count too many */
};

static struct truth truth_of(const struct core_model *model, struct activity activity)
{
    /* Intel divides the slots among a core's threads. AMD shows each thread all of them. */
    const bool shares_slots = model->smt_on && model_is_intel(model);
    const bool has_contention = model->smt_on && (model->family == CORE_ZEN4 || model->family == CORE_ZEN5);
    const double slot_rate = model->hertz * model->width / (shares_slots ? 2 : 1);
    struct truth truth;
    double *of = truth.of;

    of[SIM_CYCLES] = model->hertz * activity.cycles;
    of[SIM_SLOTS] = slot_rate * activity.cycles;
    of[SIM_RETIRING] = 0.33 * slot_rate * activity.instructions;
    of[SIM_BAD_SPECULATION] = 0.08 * slot_rate * activity.instructions;
    of[SIM_FRONTEND_BOUND] = 0.19 * of[SIM_SLOTS];
    of[SIM_SMT_CONTENTION] = has_contention ? 0.12 * of[SIM_SLOTS] : 0;
    of[SIM_BACKEND_BOUND] = of[SIM_SLOTS] - of[SIM_RETIRING] - of[SIM_BAD_SPECULATION] -
                            of[SIM_FRONTEND_BOUND] - of[SIM_SMT_CONTENTION];
    of[SIM_INSTRUCTIONS] = 0.9 * of[SIM_RETIRING];

    of[SIM_HEAVY_OPERATIONS] = 0.15 * of[SIM_RETIRING];
    of[SIM_LIGHT_OPERATIONS] = 0.85 * of[SIM_RETIRING];
    of[SIM_BRANCH_MISPREDICTS] = 0.8 * of[SIM_BAD_SPECULATION];
    of[SIM_MACHINE_CLEARS] = 0.2 * of[SIM_BAD_SPECULATION];
    of[SIM_FETCH_LATENCY] = 0.7 * of[SIM_FRONTEND_BOUND];
    of[SIM_FETCH_BANDWIDTH] = 0.3 * of[SIM_FRONTEND_BOUND];
    of[SIM_MEMORY_BOUND] = 0.6 * of[SIM_BACKEND_BOUND];
    of[SIM_CORE_BOUND] = 0.4 * of[SIM_BACKEND_BOUND];

    of[SIM_FLOPS_DOUBLE] = 1.1 * model->hertz * activity.flops;
    of[SIM_FLOPS_SINGLE] = 0.7 * model->hertz * activity.flops;
    of[SIM_FLOPS_HALF] = model->has_half ? 0.4 * model->hertz * activity.half : 0;
    of[SIM_FLOPS] = of[SIM_FLOPS_DOUBLE] + of[SIM_FLOPS_SINGLE] + of[SIM_FLOPS_HALF];

    truth.mispredicts = of[SIM_BRANCH_MISPREDICTS] / 40;
    truth.clears = of[SIM_MACHINE_CLEARS] / 40;
    truth.dropped = model->family == CORE_LION_COVE ? 0 : 0.3 * of[SIM_BAD_SPECULATION];
    return truth;
}

double model_quantity(const struct core_model *model, enum sim_quantity quantity, struct activity activity)
{
    return truth_of(model, activity).of[quantity];
}

static double sum_of_bits(uint64_t umask, const double counts[static 8])
{
    double sum = 0;

    for (unsigned bit = 0; bit < 8; bit++)
        sum += umask >> bit & 1 ? counts[bit] : 0;
    return sum;
}

/* In these functions, NAN stands for an event that the model does not know. */

static double intel_arithmetic(const struct core_model *model, uint64_t config, const double *of)
{
    const double in_512 = model->has_avx512 ? 0.4 : 0, in_256 = 0.7 - in_512;
    const double d = of[SIM_FLOPS_DOUBLE], s = of[SIM_FLOPS_SINGLE], h = of[SIM_FLOPS_HALF];

    if (config > 0xffff || model->family < CORE_BROADWELL)
        return NAN;
    if ((config & 0xff) == 0xc7)
        return sum_of_bits(config >> 8,
                           (double[8]){ 0.1 * d, 0.1 * s, 0.2 * d / 2, 0.2 * s / 4, in_256 * d / 4,
                                        in_256 * s / 8, in_512 * d / 8, in_512 * s / 16 });
    if ((config & 0xff) == 0xcf && model->has_half)
        return sum_of_bits(config >> 8,
                           (double[8]){ 0.1 * h, 0.1 * h / 2, 0.2 * h / 8, 0.25 * h / 16, 0.35 * h / 32 });
    return NAN;
}

/* Up to Ice Lake, memory's 0.6 of the back end is 0.42 of the cycles in 0.7, and heavy operations come from
 * microcode or the decoders. Any other event falls to the arithmetic. */
static double level2_inputs(const struct core_model *model, uint64_t config, const double *of)
{
    const double cycles = of[SIM_CYCLES], retiring = of[SIM_RETIRING];
    const double issued = retiring + 0.6 * of[SIM_BAD_SPECULATION];
    const double threads = model->smt_on ? 2 : 1, retiring_cycles = retiring * threads / model->width;

    switch (config) {
    case 0x010e:
        return issued;
    case 0x3079: /* IDQ.MS_UOPS */
        return (model->family == CORE_ICELAKE ? 0.1 : 0.15) * issued;
    case 0x0479: /* IDQ.MITE_UOPS */
        return 0.4 * retiring;
    case 0x0156: /* UOPS_DECODED.DEC0 */
        return 0.12 * retiring;
    case 0x01000156:
        return 0.1 * retiring;
    case 0x04c2: /* UOPS_RETIRED.MACRO_FUSED */
        return of[SIM_HEAVY_OPERATIONS] + of[SIM_INSTRUCTIONS] - retiring;
    case 0x040004a3: /* nothing executed */
        return 0.45 * cycles;
    case 0x060006a3: /* and a load is pending */
    case 0x140014a3:
        return config == (model->family <= CORE_BROADWELL ? 0x060006a3 : 0x140014a3) ? 0.37 * cycles
                                                                                     : (double)NAN;
    case 0x08a2: /* the store buffer is full */
    case 0x40a6:
    case 0x020040a6:
    case 0x015e: /* the scheduler is empty */
        return 0.05 * cycles;
    case 0x02a6: /* one port is busy */
        return 0.2 * cycles - 0.3 * retiring_cycles;
    case 0x04a6:
        return 0.3 * cycles;
    case 0x010001b1: /* the thread executed one operation or more, two or more, three or more */
        return 0.55 * cycles;
    case 0x020001b1:
        return 0.3 * cycles;
    case 0x030001b1:
    case 0x030002b1:
        return 0.1 * cycles;
    case 0x010002b1: /* the core did */
        return (0.3 + 0.25 * threads) * cycles;
    case 0x020002b1:
        return 0.3 * cycles;
    default:
        return intel_arithmetic(model, config, of);
    }
}

static double haswell_to_skylake(const struct core_model *model, uint64_t config, const struct truth *truth)
{
    const double *of = truth->of;
    const uint64_t any = 1 << 21, recovery = model->family == CORE_SKYLAKE ? 0x010d : 0x0100030d;
    const double recovery_cycles = 0.4 * of[SIM_BAD_SPECULATION] / 4;

    if ((config & ~any) == recovery)
        return config & any && model->smt_on ? 2 * recovery_cycles : recovery_cycles;
    switch (config) {
    case 0x019c:
        return of[SIM_FRONTEND_BOUND];
    case 0x0400019c:
        return of[SIM_FETCH_LATENCY] / 4;
    case 0x02c2:
        return of[SIM_RETIRING];
    case 0x010401c3:
        return truth->clears;
    default:
        return level2_inputs(model, config, of);
    }
}

static double icelake_and_later(const struct core_model *model, uint64_t config, const struct truth *truth)
{
    const double *of = truth->of;
    const bool is_icelake = model->family == CORE_ICELAKE;
    const double n_flushes = truth->mispredicts + truth->clears;
    const double flushed = is_icelake ? 5 * n_flushes : 0; /* backend slots that Ice Lake files as bad */

    if (config == (is_icelake ? 0x100d : 0x10ad))
        return truth->dropped;
    if (config == (is_icelake ? 0x0104010d : 0x010401ad))
        return n_flushes;
    if (config == (is_icelake ? 0x0500019c : model->family == CORE_LION_COVE ? 0x049c : 0x0600019c))
        return (of[SIM_FETCH_LATENCY] + truth->dropped) / model->width;
    switch (config) {
    case 0x0400:
    case 0x01a4:
        return of[SIM_SLOTS];
    case 0x02ec:
        return of[SIM_SLOTS] / model->width;
    case 0x8000:
    case 0x02c2:
        return of[SIM_RETIRING];
    case 0x8100:
    case 0x04a4:
        return of[SIM_BAD_SPECULATION] - truth->dropped + flushed;
    case 0x8200:
    case 0x019c:
        return of[SIM_FRONTEND_BOUND] + truth->dropped;
    case 0x8300:
    case 0x02a4:
        return of[SIM_BACKEND_BOUND] - flushed;
    case 0x8400:
    case 0x01c2:
        return of[SIM_HEAVY_OPERATIONS];
    case 0x8500:
    case 0x08a4:
        return of[SIM_BRANCH_MISPREDICTS];
    case 0x8600:
        return of[SIM_FETCH_LATENCY] + truth->dropped;
    case 0x8700:
    case 0x10a4:
        return of[SIM_MEMORY_BOUND];
    case 0x010401c3:
        return truth->clears;
    default:
        return is_icelake ? level2_inputs(model, config, of) : intel_arithmetic(model, config, of);
    }
}

static double goldmont(uint64_t config, const double *of)
{
    switch (config) {
    case 0x009c:
        return of[SIM_FRONTEND_BOUND];
    case 0x00c2:
        return of[SIM_RETIRING];
    case 0x01c2:
        return of[SIM_HEAVY_OPERATIONS];
    case 0x000e:
        return of[SIM_RETIRING] + 0.6 * of[SIM_BAD_SPECULATION];
    case 0x02ca:
        return 0.4 * of[SIM_BAD_SPECULATION];
    case 0x01ca:
        return of[SIM_BACKEND_BOUND];
    default:
        return NAN;
    }
}

static double tremont_and_later(const struct core_model *model, uint64_t config, const double *of)
{
    const bool is_tremont = model->family == CORE_TREMONT, is_skymont = model->family == CORE_SKYMONT;

    if (config == (is_skymont ? 0x2c2 : model->family == CORE_CRESTMONT ? 0x72 : 0xc2))
        return of[SIM_RETIRING];
    if (config == (is_skymont ? 0x19c : 0x71))
        return of[SIM_FRONTEND_BOUND];
    if (config == (is_skymont ? 0x2a4 : 0x74))
        return of[SIM_BACKEND_BOUND];
    if (config == (is_tremont ? 0x673 : 0x73))
        return of[SIM_BAD_SPECULATION];
    if (config == (is_tremont ? 0x273 : 0x373))
        return of[SIM_MACHINE_CLEARS];
    if (model->family >= CORE_CRESTMONT && (config & 0xff) == 0xc8)
        return sum_of_bits(config >> 8, (double[8]){ of[SIM_FLOPS_DOUBLE], of[SIM_FLOPS_SINGLE] });
    switch (config) {
    case 0x7271:
        return of[SIM_FETCH_LATENCY];
    case 0x8d71:
        return of[SIM_FETCH_BANDWIDTH];
    case 0x0473:
        return of[SIM_BRANCH_MISPREDICTS];
    case 0x0174:
        return of[SIM_CORE_BOUND];
    default:
        return NAN;
    }
}

static double intel(const struct core_model *model, uint64_t config, const struct truth *truth)
{
    const double *of = truth->of;

    switch (config) {
    case 0x00003c:
    case 0x20003c: /* a core's threads are busy together */
        return of[SIM_CYCLES];
    case 0x0300:
    case 0x013c:
        return 0.75 * of[SIM_CYCLES];
    case 0x023c: /* ONE_THREAD_ACTIVE */
        return model->smt_on ? 0 : 0.75 * of[SIM_CYCLES];
    case 0x00c0:
    case 0x0100:
        return of[SIM_INSTRUCTIONS];
    case 0x00c4:
        return 0.15 * of[SIM_INSTRUCTIONS];
    case 0x00c5:
        return truth->mispredicts;
    default:
        break;
    }
    if (model->family == CORE_OLD_INTEL)
        return NAN;
    if (model->family <= CORE_SKYLAKE)
        return haswell_to_skylake(model, config, truth);
    if (model->family <= CORE_LION_COVE)
        return icelake_and_later(model, config, truth);
    return model->family == CORE_GOLDMONT ? goldmont(config, of) : tremont_and_later(model, config, of);
}

static double zen_flops(const struct core_model *model, uint64_t umask, const double *of)
{
    const double share = sum_of_bits(umask, (double[8]){ 0.2, 0.15, 0.05, 0.6 });
    const double d = of[SIM_FLOPS_DOUBLE], s = of[SIM_FLOPS_SINGLE];
    const double by_selector[8] = { d + s, 0, 0.2 * s, 0.8 * s, 0.2 * d, 0.8 * d };

    if (model->family == CORE_ZEN1)
        return share * s + sum_of_bits(umask >> 4, (double[8]){ 0.2, 0.15, 0.05, 0.6 }) * d;
    return share * by_selector[model->family == CORE_ZEN5 ? umask >> 5 & 7 : 0];
}

static double zen(const struct core_model *model, uint64_t config, const struct truth *truth)
{
    const double *of = truth->of;

    if ((config & ~UINT64_C(0xff00)) == 0x003)
        return zen_flops(model, config >> 8, of);
    if (config == (model->family == CORE_ZEN5 ? 0x019f : 0x0096))
        return truth->clears;
    if (config == (0x1000001a0 | (uint64_t)model->width << 24))
        return of[SIM_FETCH_LATENCY] / model->width;
    switch (config) {
    case 0x76:
        return of[SIM_CYCLES];
    case 0xc0:
        return of[SIM_INSTRUCTIONS];
    case 0xc1:
        return of[SIM_RETIRING];
    case 0xc2:
        return 0.15 * of[SIM_INSTRUCTIONS];
    case 0xc3:
        return truth->mispredicts;
    case 0x07aa:
        return of[SIM_RETIRING] + of[SIM_BAD_SPECULATION];
    case 0x1000001a0:
        return of[SIM_FRONTEND_BOUND];
    case 0x100001ea0:
        return of[SIM_BACKEND_BOUND];
    case 0x1000060a0:
        return of[SIM_SMT_CONTENTION];
    case 0x1000000c2:
        return of[SIM_HEAVY_OPERATIONS];
    case 0x02d6:
        return of[SIM_BACKEND_BOUND] / model->width;
    case 0xa2d6:
        return of[SIM_MEMORY_BOUND] / model->width;
    default:
        return NAN;
    }
}

static double neoverse(const struct core_model *model, uint64_t config, const struct truth *truth)
{
    const double *of = truth->of;
    const double flush = model->width * truth->mispredicts, excess = model->stall_erratum * of[SIM_CYCLES];
    const double issued = of[SIM_RETIRING] + of[SIM_BAD_SPECULATION] - model->refill_cycles * flush;
    const double by_precision[] = { of[SIM_FLOPS_HALF], of[SIM_FLOPS_SINGLE], of[SIM_FLOPS_DOUBLE] };

    switch (config) {
    case 0x08:
        return of[SIM_INSTRUCTIONS];
    case 0x10:
        return truth->mispredicts;
    case 0x22: /* not all of them retire */
        return 0.8 * truth->mispredicts;
    case 0x8162:
        return model->refill_cycles * truth->mispredicts;
    case 0x11:
        return of[SIM_CYCLES];
    case 0x21:
        return 0.15 * of[SIM_INSTRUCTIONS];
    case 0x3a:
        return of[SIM_RETIRING];
    case 0x3b:
        return issued;
    case 0x3d:
        return of[SIM_BACKEND_BOUND] + model->backend_flush * flush;
    case 0x3e:
        return of[SIM_FRONTEND_BOUND] + model->frontend_flush * flush + excess;
    case 0x3f:
        return of[SIM_SLOTS] - issued + excess;
    case 0x80c0:
        return 0.6 * of[SIM_FLOPS] / model->sve_quadwords;
    case 0x80c1:
        return 0.4 * of[SIM_FLOPS];
    case 0x80c2:
    case 0x80c4:
    case 0x80c6:
        return 0.6 * by_precision[(config - 0x80c2) / 2] / model->sve_quadwords;
    case 0x80c3:
    case 0x80c5:
    case 0x80c7:
        return 0.4 * by_precision[(config - 0x80c3) / 2];
    default:
        return NAN;
    }
}

static double power(uint64_t config, const double *of)
{
    switch (config) {
    case 0x0001e:
    case 0x100f0:
    case 0x600f4:
        return of[SIM_CYCLES];
    case 0x00002:
    case 0x500fa:
        return of[SIM_INSTRUCTIONS];
    case 0x45050:
        return 0.1 * of[SIM_FLOPS];
    case 0x4d052:
        return 0.2 * of[SIM_FLOPS] / 2;
    case 0x45052:
        return 0.3 * of[SIM_FLOPS] / 4;
    case 0x4d054:
        return 0.4 * of[SIM_FLOPS] / 8;
    default:
        return NAN;
    }
}

double model_count(const struct core_model *model, const struct event_attr *raw, struct activity activity)
{
    struct truth truth = truth_of(model, activity);
    const uint64_t config = raw->config[0];

    truth.of[SIM_FRONTEND_BOUND] += model->overcounts ? 0.81 * truth.of[SIM_SLOTS] : 0;
    double count = model_is_intel(model)         ? intel(model, config, &truth)
                   : model->family == CORE_ARM   ? neoverse(model, config, &truth)
                   : model->family == CORE_POWER ? power(config, truth.of)
                                                 : zen(model, config, &truth);

    if (isnan(count)) {
        uint64_t state = config ^ raw->config[1] << 20;
        count = random_between(&state, 0.002, 0.02) * truth.of[SIM_CYCLES];
        count += random_between(&state, 0.002, 0.05) * truth.of[SIM_INSTRUCTIONS];
    }
    if (raw->exclude & EXCLUDE_HOST)
        return 0;
    return count * ((raw->exclude & EXCLUDE_USER ? 0 : SIM_USER_SHARE) +
                    (raw->exclude & EXCLUDE_KERNEL ? 0 : 1 - SIM_USER_SHARE));
}
