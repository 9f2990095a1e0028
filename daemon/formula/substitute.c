/* Makes one formula from others, and compares the results. */
#include <string.h>

#include "builder.h"

/* Apart, so that the builder is not on the stack while a replacer substitutes in its turn. */
__attribute__((noinline)) static int rebuild(struct arena *arena, const struct formula *formula,
                                             const struct formula_replacement *replacements,
                                             const struct formula **ret, struct error *err)
{
    int name_nodes[FORMULA_MAX_NAMES] = { 0 };
    struct builder builder;

    builder_start(&builder, err);
    for (size_t i = 0; i < formula->n_names; i++) {
        const struct formula_replacement *replacement = &replacements[i];

        name_nodes[i] = replacement->formula     ? builder_import(&builder, replacement->formula, NULL)
                        : replacement->is_number ? builder_number(&builder, replacement->number)
                                                 : builder_name(&builder, formula->names[i]);
        if (name_nodes[i] < 0)
            return name_nodes[i];
    }
    return builder_finish(&builder, builder_import(&builder, formula, name_nodes), "", arena, ret);
}

int formula_substitute(struct arena *arena, const struct formula *formula, formula_replacer replace,
                       void *context, const struct formula **ret, struct error *err)
{
    struct formula_replacement replacements[FORMULA_MAX_NAMES] = { 0 };

    for (size_t i = 0; i < formula->n_names; i++) {
        int r = replace(&formula->names[i], context, &replacements[i], err);
        if (r < 0)
            return r;
    }
    return rebuild(arena, formula, replacements, ret, err);
}

bool formula_equal(const struct formula *a, const struct formula *b)
{
    if (a->n_nodes != b->n_nodes || a->n_names != b->n_names)
        return false;
    for (size_t i = 0; i < a->n_names; i++) {
        if (a->names[i].kind != b->names[i].kind || strcmp(a->names[i].text, b->names[i].text) != 0)
            return false;
    }
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits are meant
    return memcmp(a->nodes, b->nodes, a->n_nodes * sizeof(*a->nodes)) == 0;
}
