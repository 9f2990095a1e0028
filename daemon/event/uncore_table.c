#include "uncore_table.h"

#include <string.h>

#include "uncore_table.inc"

static const char *next_word(const char *word)
{
    return word + strlen(word) + 1;
}

const char *uncore_table_next(const struct name_section *cores, const char *name)
{
    for (size_t i = 0; cores && i < ARRAY_LEN(uncore_sections); i++) {
        if (strcmp(uncore_sections[i].name, cores->name) != 0)
            continue;

        const char *first = uncore_text + uncore_sections[i].offset;
        const char *next = name ? next_word(next_word(next_word(name))) : first;
        return next < first + uncore_sections[i].length ? next : NULL;
    }
    return NULL;
}

bool uncore_table_lookup(const struct name_section *cores, const char *name, struct uncore_definition *ret)
{
    for (const char *known = NULL; (known = uncore_table_next(cores, known));) {
        if (strcasecmp(known, name) == 0) {
            *ret =
                (struct uncore_definition){ known, next_word(known), .terms = next_word(next_word(known)) };
            return true;
        }
    }
    return false;
}
