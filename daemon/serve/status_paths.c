#include "status_paths.h"

#include <string.h>

/* What stands before the first path, before each, and between a path and its places. Paths are our own words,
 * so they need no escaping. */
struct path_markup {
    const char *head, *before, *between, *foot;
};

static const struct sample_family *find_paths(const struct snapshot *snapshot)
{
    FOREACH(family, snapshot->families, snapshot->n_families) {
        if (strcmp(family->family->name, "pmu_bottleneck_info") == 0)
            return family;
    }
    return NULL;
}

static bool have_one_path(const struct sample *a, const struct sample *b)
{
    return a->labels == b->labels ||
           strcmp(labels_get(a->labels, "path"), labels_get(b->labels, "path")) == 0;
}

static void add_paths(const struct snapshot *snapshot, struct path_markup markup, struct buffer *out)
{
    const struct sample_family *family = find_paths(snapshot);
    const char *kind = aggregate_name(snapshot->aggregate);

    if (!family)
        return;
    buffer_add(out, markup.head);
    FOREACH(sample, family->samples, family->n_samples) {
        const struct sample *first = family->samples;
        struct cpulist ids = { 0 };

        while (!have_one_path(first, sample))
            first++;
        if (first != sample)
            continue;
        FOREACH(other, family->samples, family->n_samples) {
            const char *id = have_one_path(other, sample) ? labels_get(other->place, kind) : NULL;

            if (id)
                cpulist_add(&ids, (int)(strtoul(id, NULL, 10) % CPULIST_MAX));
        }
        buffer_printf(out, "%s%s%s%s ", markup.before, labels_get(sample->labels, "path"), markup.between,
                      kind);
        cpulist_format(&ids, out);
        buffer_add(out, "\n");
    }
    buffer_add(out, markup.foot);
}

void status_paths_add_html(const struct snapshot *snapshot, struct buffer *out)
{
    add_paths(
        snapshot,
        (struct path_markup){ "<h2>Bottlenecks</h2>\n<table class=list id=bottlenecks>\n", "<tr><td>", "<td>",
                              "</table>\n<p class=note><code>pmustatd why</code> says what to try.</p>\n" },
        out);
}

void status_paths_add_text(const struct snapshot *snapshot, struct buffer *out)
{
    add_paths(snapshot,
              (struct path_markup){ "\nBottlenecks; `pmustatd why` says what to try:\n", "  ", ": ", "" },
              out);
}
