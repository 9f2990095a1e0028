#include "cgroup_peers.h"

#include <math.h>

#include "pmustatd/base/units.h"

/* The classes run from an IPC of 1/32 to one of 8. */
#define CLASSES_PER_DOUBLING 8
#define LOWEST_IPC (1.0 / 32)
enum { MAX_DISTANCE = 3 };
#define KEPT (1 - 1.0 / 20)
#define MEMORY_NS (120 * NS_PER_SEC)
/* The relative errors of taking a job for a lone peer, for the mean of many, and for its CPU. */
#define LONE_PEER_ERROR 0.5
#define CLASS_ERROR 0.05
#define CPU_ERROR 1.0

static int class_of(struct stretch stretch)
{
    const double ipc = fmax(LOWEST_IPC, stretch.instructions / fmax(1, stretch.cycles));

    return (int)fmin(PEER_CLASSES - 1, CLASSES_PER_DOUBLING * log2(ipc / LOWEST_IPC));
}

static bool is_recent(const struct peer_class *class, uint64_t now_ns)
{
    return class->n > 0 && now_ns < class->seen_ns + MEMORY_NS;
}

void cgroup_peers_learn(struct cgroup_peers *peers, size_t counter, struct observation sample,
                        uint64_t now_ns)
{
    struct peer_class *class = &peers->classes[counter][class_of(sample.seen)];
    const double kept = is_recent(class, now_ns) ? KEPT : 0, cycles = fmax(1, sample.seen.cycles);

    *class = (struct peer_class){ kept * class->n + 1, kept * class->cycles + cycles,
                                  kept * class->count + sample.count,
                                  kept * class->squares + sample.count * sample.count / cycles, now_ns };
}

static bool guess_from_peers(const struct peer_class *classes, struct stretch missed, uint64_t now_ns,
                             struct estimate *ret)
{
    const int own = class_of(missed);
    struct peer_class sum = { 0 };

    for (int i = own > MAX_DISTANCE ? own - MAX_DISTANCE : 0; i <= own + MAX_DISTANCE && i < PEER_CLASSES;
         i++) {
        const double weight = is_recent(&classes[i], now_ns) ? exp2(-2 * abs(i - own)) : 0;

        sum.n += weight * classes[i].n;
        sum.cycles += weight * classes[i].cycles;
        sum.count += weight * classes[i].count;
        sum.squares += weight * classes[i].squares;
    }
    if (sum.n == 0)
        return false;
    const double rate = sum.count / sum.cycles, scatter = fmax(0, sum.squares / sum.cycles - rate * rate);
    const double doubt = rate * (CLASS_ERROR + LONE_PEER_ERROR / fmax(1, sum.n));
    *ret =
        (struct estimate){ rate * missed.cycles, (scatter + doubt * doubt) * missed.cycles * missed.cycles };
    return true;
}

static bool guess_from_cpu(const struct group_set *cpu, size_t counter, struct stretch missed,
                           struct estimate *ret)
{
    FOREACH_GROUP(group, cpu)
    {
        for (size_t i = 0; group->estimators && i < group->n_members; i++) {
            if (group->members[i].counter != counter || group->estimators[i].n == 0)
                continue;
            struct estimator copy = group->estimators[i];

            estimator_close_gap(&copy);
            /* The anchors have only the time to go by. */
            *ret = estimator_advance(
                &copy, group == cpu->anchors ? (struct stretch){ missed.ns, missed.ns, missed.ns } : missed);
            ret->variance += CPU_ERROR * CPU_ERROR * ret->count * ret->count;
            return true;
        }
    }
    return false;
}

bool cgroup_peers_guess(const struct cgroup_peers *peers, const struct scope *scope, size_t counter,
                        const struct group_set *cpu, struct stretch missed, uint64_t now_ns,
                        struct estimate *ret)
{
    return guess_from_peers(peers->classes[counter], missed, now_ns, ret) ||
           (cpu && guess_from_cpu(cpu, scope->counters[counter].from_counter, missed, ret));
}
