#include "unit/support/judge.h"

#include <search.h>
#include <string.h>

struct seen {
    const char *name;
    double value;
    uint64_t check; /* the last in which it was there */
};

double measured_over_true(struct monitor *monitor, const char *query, int cpu, enum sim_quantity quantity,
                          uint64_t ns)
{
    drive_for(monitor, SECONDS(0.1)); /* so that the first snapshot is fresh */
    const double first = drive_value(monitor, "%s", query), first_truth = sim_truth(cpu, quantity);

    drive_for(monitor, ns);
    const double last = drive_value(monitor, "%s", query);
    return (last - first) / (sim_truth(cpu, quantity) - first_truth);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct seen *)a)->name, ((const struct seen *)b)->name);
}

static void leave_to_the_arena(void *seen)
{
    (void)seen;
}

void history_release(struct history *history)
{
    tdestroy(history->by_name, leave_to_the_arena);
    arena_release(&history->arena);
}

static struct seen *recall(struct history *history, const char *name)
{
    struct seen **found = tfind(&(struct seen){ .name = name }, &history->by_name, compare_names);

    if (found)
        return *found;
    struct seen *seen = ARENA_NEW(&history->arena, struct seen, 1);
    seen->name = arena_strdup(&history->arena, name);
    ck_assert(tsearch(seen, &history->by_name, compare_names));
    return seen;
}

void history_check(struct history *history, struct monitor *monitor)
{
    const struct snapshot *snapshot = monitor_snapshot(monitor);
    char name[512];

    history->n_checks++;
    for (const struct sample_family *family = snapshot->families;
         family < snapshot->families + snapshot->n_families; family++) {
        for (const struct sample *sample = family->samples; sample < family->samples + family->n_samples;
             sample++) {
            drive_name(family, sample, name, sizeof(name));
            struct seen *seen = recall(history, name);
            if (!isfinite(sample->value) ||
                (family->family->type == METRIC_COUNTER && sample->value < seen->value))
                ck_abort_msg("%s went from %.17g to %.17g", name, seen->value, sample->value);
            if (seen->check == history->n_checks)
                ck_abort_msg("%s is served twice", name);
            seen->value = sample->value;
            seen->check = history->n_checks;
        }
    }
}
