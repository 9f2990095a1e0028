#include "pmustatd/count/lookup.h"

#include <string.h>

struct sample_family lookup_family(const struct snapshot *snapshot, const char *name)
{
    FOREACH(family, snapshot->families, snapshot->n_families) {
        if (strcmp(family->family->name, name) == 0)
            return *family;
    }
    return (struct sample_family){ 0 };
}

const char *lookup_label(const struct sample *sample, const char *name)
{
    const char *value = labels_get(sample->place, name);

    if (!value)
        value = labels_get(sample->labels, name);
    return value ? value : "";
}

const struct sample *lookup_sample(const struct snapshot *snapshot, const char *family, struct labels labels)
{
    const struct sample_family found = lookup_family(snapshot, family);

    FOREACH(sample, found.samples, found.n_samples) {
        size_t n = 0;

        while (n < labels.n && strcmp(lookup_label(sample, labels.items[n].name), labels.items[n].value) == 0)
            n++;
        if (n == labels.n)
            return sample;
    }
    return NULL;
}

void lookup_describe_match(const struct snapshot *snapshot, const struct sample *match, struct buffer *out)
{
    const char *pattern = lookup_label(match, "pattern"), *kind = lookup_label(match, "kind");
    const struct sample_family served =
        lookup_family(snapshot, *kind ? "pmu_cgroup_info" : "pmu_cgroup_cpu_seconds_total");

    buffer_printf(out, "%s%s matches ", *kind ? "the kind " : pattern, kind);
    if (match->value == 0) {
        buffer_add(out, "nothing at present");
        return;
    }
    buffer_printf(out, "%.0f cgroup%s", match->value, match->value == 1 ? "" : "s");
    FOREACH(sample, served.samples, served.n_samples) {
        const char *path = lookup_label(sample, "cgroup");

        if (*kind ? strcmp(lookup_label(sample, "kind"), kind) == 0 : cgroup_pattern_matches(pattern, path)) {
            buffer_printf(out, ", such as %s", path);
            return;
        }
    }
}
