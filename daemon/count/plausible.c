#include "plausible.h"

#include <math.h>
#include <string.h>

/* Where only a guest's fixed counters work, the rest read 0, and every slot would seem backend bound. */
const char *implausibility_of(const struct scope *scope, const struct metric *metric, const double *counts)
{
    if (metric->origin != FROM_PRESET || !scope->anchored ||
        counts[scope->instructions] < fmax(1e6, 0.1 * counts[scope->cycles]))
        return NULL;
    FOREACH(series, metric->series, metric->n_series) {
        double retiring = 0;

        if (series->family->companion_kind == COMPANION_SHARE &&
            strcmp(labels_get(&series->labels, "category"), "retiring") == 0)
            return series_eval(series, counts, 0, &retiring) && retiring == 0
                       ? "instructions retire, but in no slot"
                       : NULL;
    }
    return NULL;
}
