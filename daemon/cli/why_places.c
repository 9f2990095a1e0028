#include "why_places.h"

#include <errno.h>
#include <string.h>

#include "pmustatd/count/lookup.h"

static struct why_place place_of(const struct sample *sample)
{
    static const char *const kinds[] = { "cpu", "core", "numa", "socket" };
    struct why_place place = { "host", 0, lookup_label(sample, "core_type"), .path = "" };

    for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
        if (*lookup_label(sample, kinds[i])) {
            place.kind = kinds[i];
            place.id = (int)strtol(lookup_label(sample, kinds[i]), NULL, 10);
        }
    }
    return place;
}

/* From the end, since the samples of one place mostly follow one another. */
static struct why_place *find_or_add(struct why_places *places, struct why_place like)
{
    for (size_t i = places->n; i-- > 0;) {
        if (places->items[i].id == like.id && strcmp(places->items[i].core_type, like.core_type) == 0)
            return &places->items[i];
    }
    struct why_place *added = ARENA_APPEND(&places->arena, places->items, places->n);
    if (added)
        *added = like;
    return added;
}

static int take_sample(struct why_places *places, const char *family, const struct sample *sample,
                       const struct cpulist *cpus)
{
    const bool is_path = strcmp(family, "pmu_bottleneck_info") == 0;
    const struct why_place like = place_of(sample);
    const char *metric = lookup_label(sample, "metric");

    if (strcmp(family, "pmu_metric_available") == 0 &&
        (strcmp(metric, "bottleneck") == 0 || (!places->reason && strcmp(metric, "topdown_tree") == 0)))
        places->reason = lookup_label(sample, "reason");
    const bool is_wanted = like.id >= 0 && like.id < CPULIST_MAX && (!cpus || cpulist_has(cpus, like.id));
    places->are_cpus |= is_wanted && strcmp(like.kind, "cpu") == 0;
    if ((!is_path && strcmp(family, "pmu_topdown_node_ratio") != 0) || !is_wanted)
        return 0;

    struct why_place *place = find_or_add(places, like);
    if (place && is_path) {
        place->path = lookup_label(sample, "path");
        return 0;
    }
    struct why_node *node = place ? ARENA_APPEND(&places->arena, place->nodes, place->n_nodes) : NULL;
    if (!node)
        return -ENOMEM;
    *node = (struct why_node){ lookup_label(sample, "node"), lookup_label(sample, "parent"),
                               (int)strtol(lookup_label(sample, "level"), NULL, 10), sample->value };
    return 0;
}

int why_places_read(struct why_places *places, const struct snapshot *snapshot, const struct cpulist *cpus)
{
    FOREACH(family, snapshot->families, snapshot->n_families) {
        FOREACH(sample, family->samples, family->n_samples) {
            if (take_sample(places, family->family->name, sample, cpus) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

void why_places_release(struct why_places *places)
{
    arena_release(&places->arena);
    *places = (struct why_places){ 0 };
}
