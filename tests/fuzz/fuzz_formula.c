#include <math.h>

#include "fuzz/input.h"
#include "pmustatd/formula/formula.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *text = input_text(data, size);
    CLEANUP(arena_release) struct arena arena = { 0 };
    const struct formula *formula = NULL;
    double values[FORMULA_MAX_NAMES], result = 0;
    struct error err = { "" };

    if (formula_parse(&arena, text, (struct location){ "f", 1, 1 }, NULL, 0, &formula, &err) < 0) {
        assert(*err.message);
        return 0;
    }
    for (size_t i = 0; i < FORMULA_MAX_NAMES; i++)
        values[i] = (double)((i + size) % 3);
    assert(!formula_eval(formula, values, &result) || isfinite(result));
    assert(!formula_is_weighted_sum(formula) || formula_is_additive(formula));
    return 0;
}
