#include "pmustatd/base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_WORD = 128 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours. Three rows of the table are enough.
 * Past `limit`, the result is just some larger number. */
static size_t edit_distance(const char *a, size_t n_a, const char *b, size_t n_b, size_t limit)
{
    size_t rows[3][LONGEST_WORD + 1] = { 0 };

    for (size_t j = 0; j <= n_b; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= n_a; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

        size_t least = row[0] = i;
        for (size_t j = 1; j <= n_b; j++) {
            row[j] = MIN(above[j - 1] + !same_letter(a[i - 1], b[j - 1]), MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
            least = MIN(least, row[j]);
        }
        if (least > limit)
            return least;
    }
    return rows[n_a % 3][n_b];
}

void suggestions_offer(struct suggestions *suggestions, const char *candidate)
{
    size_t n_word = strnlen(suggestions->word, LONGEST_WORD + 1), n_candidate = strlen(candidate);
    size_t longer = MAX(n_word, n_candidate), plausible = MAX(2, longer / 3);

    if (longer > LONGEST_WORD || longer - MIN(n_word, n_candidate) > plausible)
        return;
    size_t distance = edit_distance(suggestions->word, n_word, candidate, n_candidate, plausible);
    if (distance > plausible || distance == longer)
        return;
    for (size_t i = 0; i < suggestions->n; i++) {
        if (strcasecmp(suggestions->nearest[i], candidate) == 0)
            return;
    }

    size_t place = suggestions->n;
    for (; place > 0 && suggestions->distance[place - 1] > distance; place--) {
        if (place < SUGGESTIONS_MAX) {
            suggestions->nearest[place] = suggestions->nearest[place - 1];
            suggestions->distance[place] = suggestions->distance[place - 1];
        }
    }
    if (place < SUGGESTIONS_MAX) {
        suggestions->nearest[place] = candidate;
        suggestions->distance[place] = distance;
        suggestions->n = MIN(suggestions->n + 1, SUGGESTIONS_MAX);
    }
}
