/* samples.h: collects samples by family. Its arrays are kept, so only growth allocates. */
#pragma once
#include "pmustatd/count/snapshot.h"

/* A zeroed struct is empty. A failed allocation sets `failed`, so check once, at the end. */
struct samples {
    struct pile *piles;
    struct sample_family *families;
    size_t n_piles, last;
    bool failed;
};

extern const struct labels no_labels;

void samples_release(struct samples *samples);
void samples_clear(struct samples *samples);
/* The pointers are kept. A value that is not finite is left out. */
void samples_add(struct samples *samples, const struct metric_family *family, const struct labels *place,
                 const struct labels *labels, double value);
/* Likewise, but where the series is there already, the higher value stands. */
void samples_raise(struct samples *samples, const struct metric_family *family, const struct labels *place,
                   const struct labels *labels, double value);
/* Points the snapshot at the families that have samples, in the order in which they first had one. */
void samples_publish(struct samples *samples, struct snapshot *snapshot);
