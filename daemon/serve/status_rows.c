/* status_rows.c: gathers the figures of the status page by place. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/units.h"
#include "status.h"

const struct category status_categories[N_CATEGORIES] = {
    { "retiring", "retiring", 'R' },       { "bad_speculation", "bad speculation", 'S' },
    { "frontend_bound", "frontend", 'F' }, { "backend_bound", "backend", 'B' },
    { "smt_contention", "SMT", 'T' },
};

static const char *place_id(const struct labels *place)
{
    return place->n > 0 && strcmp(place->items[0].name, "core_type") != 0 ? place->items[0].value : "host";
}

/* The samples of one place share its labels, and mostly follow one another. */
static struct status_row *row_of(struct status_rows *rows, const struct labels *place, size_t *hint)
{
    for (size_t i = 0; i < rows->n; i++, *hint = (*hint + 1) % rows->n) {
        if (rows->rows[*hint].place == place)
            return &rows->rows[*hint];
    }
    *hint = rows->n++;
    rows->rows[*hint] = (struct status_row){
        place, strtol(place_id(place), NULL, 10), NAN, NAN, { NAN, NAN, NAN, NAN, NAN }
    };
    return &rows->rows[*hint];
}

static void take_ipc(struct status_rows *rows, struct status_row *row, const struct sample *sample)
{
    row->ipc = sample->value;
    rows->has_ipc = true;
    rows->max_ipc = fmax(rows->max_ipc, row->ipc);
}

static void take_flops(struct status_rows *rows, struct status_row *row, const struct sample *sample)
{
    row->flops = (isnan(row->flops) ? 0 : row->flops) + sample->value;
    rows->has_flops = true;
    rows->max_flops = fmax(rows->max_flops, row->flops);
}

static void take_share(struct status_rows *rows, struct status_row *row, const struct sample *sample)
{
    const char *category = labels_get(sample->labels, "category");

    for (size_t i = 0; category && i < N_CATEGORIES; i++) {
        if (strcmp(category, status_categories[i].label) == 0) {
            row->shares[i] = sample->value;
            rows->has_share[i] = rows->has_topdown = true;
        }
    }
}

static int compare_rows(const void *a, const void *b)
{
    const struct status_row *first = a, *second = b;

    if (first->id != second->id)
        return first->id < second->id ? -1 : 1;
    return (first->place > second->place) - (first->place < second->place);
}

int status_rows_make(const struct snapshot *snapshot, struct status_rows *ret)
{
    static const struct {
        const char *family;
        void (*take)(struct status_rows *rows, struct status_row *row, const struct sample *sample);
    } sources[] = {
        { "pmu_cycles_total", NULL }, /* so that an idle CPU has a row */
        { "pmu_instructions_per_cycle", take_ipc },
        { "pmu_flops_per_second", take_flops },
        { "pmu_topdown_ratio", take_share },
    };
    size_t hint = 0;

    *ret = (struct status_rows){ .rows = calloc(snapshot->n_cpus + 1, sizeof(struct status_row)) };
    if (!ret->rows)
        return -ENOMEM;
    for (size_t i = 0; i < snapshot->n_families; i++) {
        const struct sample_family *family = &snapshot->families[i];

        for (size_t j = 0; j < ARRAY_LEN(sources); j++) {
            if (strcmp(family->family->name, sources[j].family) != 0)
                continue;
            for (size_t k = 0; k < family->n_samples && ret->n <= snapshot->n_cpus; k++) {
                struct status_row *row = row_of(ret, family->samples[k].place, &hint);
                if (sources[j].take)
                    sources[j].take(ret, row, &family->samples[k]);
            }
        }
    }
    qsort(ret->rows, ret->n, sizeof(*ret->rows), compare_rows);
    return 0;
}

void status_rows_release(struct status_rows *rows)
{
    free(rows->rows);
}

const char *status_row_name(const struct status_row *row, char text[static STATUS_TEXT_SIZE])
{
    const char *core_type = labels_get(row->place, "core_type");

    (void)snprintf(text, STATUS_TEXT_SIZE, "%s%s%s", place_id(row->place), core_type ? " " : "",
                   core_type ? core_type : "");
    return text;
}

const char *status_cpu_summary(const struct snapshot *snapshot, char text[static STATUS_TEXT_SIZE])
{
    const char *model = labels_get(snapshot->cpu_info, "model_name");

    (void)snprintf(text, STATUS_TEXT_SIZE,
                   "%s (%s), %zu CPU%s counted, SMT %s. Figures cover up to the last %g s.",
                   *model ? model : labels_get(snapshot->cpu_info, "vendor"),
                   labels_get(snapshot->cpu_info, "microarchitecture"), snapshot->n_cpus,
                   snapshot->n_cpus == 1 ? "" : "s", labels_get(snapshot->cpu_info, "smt"),
                   ns_to_seconds(snapshot->window_ns));
    return text;
}

const char *status_si(double value, char text[static STATUS_TEXT_SIZE])
{
    static const char *const prefixes[] = { "", " k", " M", " G", " T", " P" };
    size_t i = 0;

    if (isnan(value))
        return "-";
    for (; value >= 999.5 && i + 1 < ARRAY_LEN(prefixes); i++)
        value /= 1000;
    (void)snprintf(text, STATUS_TEXT_SIZE, "%.*f%s", i == 0 ? 0 : (value < 9.995) + (value < 99.95), value,
                   prefixes[i]);
    return text;
}
