#include "why_places.h"

#include <errno.h>
#include <string.h>

struct metrics_line {
    const char *family;
    struct labels labels;
    double value;
};

/* Enough for the families that are read here, whose labels have nothing to escape. */
static bool parse_line(char *text, struct metrics_line *ret)
{
    *ret = (struct metrics_line){ .family = strsep(&text, "{") };
    while (text && *text != '}' && ret->labels.n < LABELS_MAX) {
        const char *name = strsep(&text, "=");

        (void)strsep(&text, "\"");
        const char *value = strsep(&text, "\"");
        if (!text)
            return false;
        labels_add(&ret->labels, name, value);
        text += *text == ',';
    }
    if (!text || *text != '}')
        return false;
    ret->value = strtod(text + 1, NULL);
    return true;
}

static const char *label_or_empty(const struct metrics_line *line, const char *name)
{
    const char *value = labels_get(&line->labels, name);

    return value ? value : "";
}

static struct why_place place_of(const struct metrics_line *line)
{
    static const char *const kinds[] = { "cpu", "core", "numa", "socket" };
    struct why_place place = { "host", 0, label_or_empty(line, "core_type"), .path = "" };

    for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
        if (labels_get(&line->labels, kinds[i])) {
            place.kind = kinds[i];
            place.id = (int)strtol(labels_get(&line->labels, kinds[i]), NULL, 10);
        }
    }
    return place;
}

/* From the end, since the lines of one place mostly follow one another. */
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

static int take_line(struct why_places *places, const struct metrics_line *line, const struct cpulist *cpus)
{
    const bool is_path = strcmp(line->family, "pmu_bottleneck_info") == 0;
    const struct why_place like = place_of(line);
    const char *metric = label_or_empty(line, "metric");

    if (strcmp(line->family, "pmu_metric_available") == 0 &&
        (strcmp(metric, "bottleneck") == 0 || (!places->reason && strcmp(metric, "topdown_tree") == 0)))
        places->reason = label_or_empty(line, "reason");
    const bool is_wanted = like.id >= 0 && like.id < CPULIST_MAX && (!cpus || cpulist_has(cpus, like.id));
    places->are_cpus |= is_wanted && strcmp(like.kind, "cpu") == 0;
    if ((!is_path && strcmp(line->family, "pmu_topdown_node_ratio") != 0) || !is_wanted)
        return 0;

    struct why_place *place = find_or_add(places, like);
    if (place && is_path) {
        place->path = label_or_empty(line, "path");
        return 0;
    }
    struct why_node *node = place ? ARENA_APPEND(&places->arena, place->nodes, place->n_nodes) : NULL;
    if (!node)
        return -ENOMEM;
    *node = (struct why_node){ label_or_empty(line, "node"), label_or_empty(line, "parent"),
                               (int)strtol(label_or_empty(line, "level"), NULL, 10), line->value };
    return 0;
}

int why_places_read(struct why_places *places, char *text, const struct cpulist *cpus)
{
    int r = 0;

    while (text && r == 0) {
        char *rest = strsep(&text, "\n");
        struct metrics_line line;

        if (*rest != '#' && parse_line(rest, &line))
            r = take_line(places, &line, cpus);
    }
    return r;
}

void why_places_release(struct why_places *places)
{
    arena_release(&places->arena);
    *places = (struct why_places){ 0 };
}
