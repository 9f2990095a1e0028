#include "pmustatd/count/samples.h"

#include <math.h>

const struct labels no_labels;

struct pile {
    const struct metric_family *family;
    struct sample *samples;
    size_t n, capacity;
};

void samples_release(struct samples *samples)
{
    for (size_t i = 0; i < samples->n_piles; i++)
        free(samples->piles[i].samples);
    free(samples->piles);
    free(samples->families);
    *samples = (struct samples){ 0 };
}

void samples_clear(struct samples *samples)
{
    for (size_t i = 0; i < samples->n_piles; i++)
        samples->piles[i].n = 0;
    samples->failed = false;
}

/* Each row names the families in one order, so the search starts where the last one ended. */
static struct pile *find_pile(struct samples *samples, const struct metric_family *family)
{
    for (size_t i = 0; i < samples->n_piles; i++) {
        if (samples->piles[samples->last].family == family)
            return &samples->piles[samples->last];
        samples->last = samples->last + 1 < samples->n_piles ? samples->last + 1 : 0;
    }
    struct sample_family *families = reallocarray(samples->families, samples->n_piles + 1, sizeof(*families));
    if (!families)
        return NULL;
    samples->families = families;
    struct pile *piles = reallocarray(samples->piles, samples->n_piles + 1, sizeof(*piles));
    if (!piles)
        return NULL;
    samples->piles = piles;
    piles[samples->n_piles] = (struct pile){ .family = family };
    return &piles[samples->n_piles++];
}

static bool make_room(struct pile *pile)
{
    if (pile->n < pile->capacity)
        return true;
    struct sample *grown = reallocarray(pile->samples, 2 * pile->capacity + 4, sizeof(*grown));
    if (!grown)
        return false;
    pile->samples = grown;
    pile->capacity = 2 * pile->capacity + 4;
    return true;
}

void samples_add(struct samples *samples, const struct metric_family *family, const struct labels *place,
                 const struct labels *labels, double value)
{
    if (!isfinite(value))
        return;
    struct pile *pile = find_pile(samples, family);
    if (pile && make_room(pile))
        pile->samples[pile->n++] = (struct sample){ place, labels, value };
    else
        samples->failed = true;
}

void samples_raise(struct samples *samples, const struct metric_family *family, const struct labels *place,
                   const struct labels *labels, double value)
{
    const struct pile *pile = find_pile(samples, family);

    FOREACH(sample, pile ? pile->samples : NULL, pile->n) {
        if (sample->labels == labels && labels_equal(sample->place, place)) {
            sample->value = fmax(sample->value, value);
            return;
        }
    }
    samples_add(samples, family, place, labels, value);
}

void samples_publish(struct samples *samples, struct snapshot *snapshot)
{
    snapshot->families = samples->families;
    snapshot->n_families = 0;
    for (size_t i = 0; i < samples->n_piles; i++) {
        const struct pile *pile = &samples->piles[i];

        if (pile->n > 0)
            samples->families[snapshot->n_families++] =
                (struct sample_family){ pile->family, pile->samples, pile->n };
    }
}
