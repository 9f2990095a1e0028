/* Typed values from a tree, and what to tell someone who wrote another type. */
#include <string.h>

#include "pmustatd/base/buffer.h"
#include "pmustatd/base/suggest.h"
#include "pmustatd/base/yaml_tree.h"

int tree_expect(const struct tree_node *node, const char *what, enum tree_kind kind, struct error *err)
{
    static const char *const wanted[] = {
        [TREE_NULL] = "empty",
        [TREE_SCALAR] = "a single value",
        [TREE_LIST] = "a list, with '- ' before each entry",
        [TREE_MAP] = "a mapping of 'key: value' lines",
    };

    if (node->kind == kind || (node->kind == TREE_NULL && kind != TREE_SCALAR))
        return 0;
    if (node->kind == TREE_NULL)
        return error_at(err, -EINVAL, node->where, "%s is empty; give it a value, or remove it", what);
    if (node->kind == TREE_SCALAR)
        return error_at(err, -EINVAL, node->where, "%s is '%.100s'; it must be %s", what, node->text,
                        wanted[kind]);
    return error_at(err, -EINVAL, node->where, "%s is %s; it must be %s%s", what,
                    node->kind == TREE_LIST ? "a list" : "a mapping", wanted[kind],
                    kind == TREE_SCALAR ? ", in quotes if it holds [, { or ': '" : "");
}

/* Refuses `node`, which is none of `words`, with the nearest of them or else all. */
static int refuse_word(const struct tree_node *node, const char *noun, const char *what,
                       const char *const *words, struct error *err)
{
    CLEANUP(buffer_release) struct buffer all = { 0 };
    struct suggestions suggestions = { .word = node->text };

    for (size_t i = 0; words[i]; i++) {
        suggestions_offer(&suggestions, words[i]);
        buffer_printf(&all, "%s%s", i == 0 ? "" : words[i + 1] ? ", " : " or ", words[i]);
    }
    if (all.failed)
        return error_oom(err);
    if (suggestions.n > 0)
        return error_at(err, -EINVAL, node->where, "unknown %s '%.100s' in %s; did you mean '%s'?", noun,
                        node->text, what, suggestions.nearest[0]);
    return error_at(err, -EINVAL, node->where, "unknown %s '%.100s' in %s; use %s", noun, node->text, what,
                    buffer_text(&all));
}

int tree_check_keys(const struct tree_node *node, const char *what, const char *const *known,
                    struct error *err)
{
    int r = tree_expect(node, what, TREE_MAP, err);
    if (r < 0)
        return r;

    for (size_t i = 0; i < node->n; i++) {
        const struct tree_node *key = node->pairs[i].key;
        const char *const *name = known;

        while (*name && strcmp(*name, key->text) != 0)
            name++;
        if (*name)
            continue;
        if (node->flow && i > 0 && node->pairs[i].value->kind == TREE_NULL &&
            node->pairs[i - 1].value->kind == TREE_SCALAR && !node->pairs[i - 1].value->quoted)
            return error_at(err, -EINVAL, node->pairs[i - 1].value->where,
                            "inside {...} a comma ends the value, so '%.100s' was cut off from '%.100s'; "
                            "quote the whole value",
                            key->text, node->pairs[i - 1].value->text);
        return refuse_word(key, "key", what, known, err);
    }
    return 0;
}

int tree_to_choice(const struct tree_node *node, const char *what, const char *const *choices, unsigned *ret,
                   struct error *err)
{
    int r = tree_expect(node, what, TREE_SCALAR, err);
    if (r < 0)
        return r;

    for (unsigned i = 0; choices[i]; i++) {
        if (strcasecmp(node->text, choices[i]) == 0) {
            *ret = i;
            return 0;
        }
    }
    return refuse_word(node, "value", what, choices, err);
}

int tree_to_bool(const struct tree_node *node, const char *what, bool *ret, struct error *err)
{
    static const char *const words[] = { "true", "false", "yes", "no", "on", "off", NULL };
    unsigned index = 0;

    int r = tree_to_choice(node, what, words, &index, err);
    if (r == 0)
        *ret = index % 2 == 0;
    return r;
}

int tree_to_unsigned(const struct tree_node *node, const char *what, unsigned min, unsigned max,
                     unsigned *ret, struct error *err)
{
    int r = tree_expect(node, what, TREE_SCALAR, err);
    if (r < 0)
        return r;

    /* YAML 1.1 reads 010 as 8 and YAML 1.2 as 10, so we take neither side. */
    const size_t n_digits = strspn(node->text, "0123456789");
    const bool decimal = n_digits > 0 && !node->text[n_digits] && (node->text[0] != '0' || n_digits == 1);
    const unsigned long long value = strtoull(node->text, NULL, 10);
    if (!decimal || value < min || value > max)
        return error_at(err, -EINVAL, node->where, "%s is '%.100s'; write a plain whole number from %u to %u",
                        what, node->text, min, max);
    *ret = (unsigned)value;
    return 0;
}
