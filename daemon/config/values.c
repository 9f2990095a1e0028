/* The kinds of value that several keys take. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/units.h"
#include "reader.h"

const struct tree_node *find_value(const struct tree_node *map, const char *key)
{
    for (size_t i = 0; map->kind == TREE_MAP && i < map->n; i++) {
        if (strcmp(map->pairs[i].key->text, key) == 0)
            return map->pairs[i].value;
    }
    return NULL;
}

int require_value(struct reader *reader, const struct tree_node *map, const char *what, const char *key,
                  const struct tree_node **ret)
{
    const struct tree_node *value = find_value(map, key);

    if (!value)
        return error_at(reader->err, -EINVAL, map->where, "%s has no '%s'; add that key", what, key);
    *ret = value;
    return 0;
}

int read_text(struct reader *reader, const struct tree_node *node, const char *what, size_t max_bytes,
              struct config_text *ret)
{
    int r = tree_expect(node, what, TREE_SCALAR, reader->err);
    if (r < 0)
        return r;

    const char *start = node->text + strspn(node->text, " \t\r\n");
    size_t length = strlen(start);
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    if (length == 0)
        return error_at(reader->err, -EINVAL, node->where, "%s is empty; give it a value, or remove it",
                        what);
    if (length > max_bytes)
        return error_at(reader->err, -E2BIG, node->where, "%s is longer than the limit of %zu bytes", what,
                        max_bytes);

    const char *text = arena_strndup(reader->arena, start, length);
    if (!text)
        return error_oom(reader->err);
    *ret = (struct config_text){ text, node->where };
    return 0;
}

int read_list(struct reader *reader, const struct tree_node *const *node, const char *what,
              size_t max_entries, struct tree_node *ret)
{
    if ((*node)->kind == TREE_SCALAR) {
        *ret = (struct tree_node){ TREE_LIST, (*node)->where, "", .items = node, .n = 1 };
        return 0;
    }

    int r = tree_expect(*node, what, TREE_LIST, reader->err);
    if (r < 0)
        return r;
    if ((*node)->n > max_entries)
        return error_at(reader->err, -E2BIG, (*node)->where, "%s has more than the limit of %zu entries",
                        what, max_entries);
    *ret = **node;
    return 0;
}

int read_texts(struct reader *reader, const struct tree_node *node, const char *what, size_t max_entries,
               struct config_text **ret, size_t *ret_n)
{
    struct tree_node list;
    char entry[64];

    int r = read_list(reader, &node, what, max_entries, &list);
    if (r < 0)
        return r;
    if (list.n == 0)
        return error_at(reader->err, -EINVAL, node->where, "%s is empty; give it an entry, or remove it",
                        what);

    struct config_text *texts = ARENA_NEW(reader->arena, struct config_text, list.n);
    if (!texts)
        return error_oom(reader->err);
    (void)snprintf(entry, sizeof(entry), "an entry of %s", what);
    for (size_t i = 0; i < list.n; i++) {
        if ((r = read_text(reader, list.items[i], entry, MAX_TEXT_BYTES, &texts[i])) < 0)
            return r;
    }
    *ret = texts;
    *ret_n = list.n;
    return 0;
}

/* Returns nanoseconds, or NaN. Like Prometheus, it takes several parts, as in 1m30s. */
double parse_duration(const char *text)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {
        { "us", NS_PER_USEC },    { "ms", NS_PER_MSEC },      { "s", NS_PER_SEC },
        { "m", 60 * NS_PER_SEC }, { "min", 60 * NS_PER_SEC }, { "h", 3600 * NS_PER_SEC },
    };
    double total = 0;

    do {
        char *unit = NULL;
        const double number = strtod(text, &unit);
        size_t length = 0, i = 0;

        if (unit == text || unit != text + strspn(text, "0123456789."))
            return NAN;
        unit += strspn(unit, " ");
        while (isalpha((unsigned char)unit[length]))
            length++;
        while (i < ARRAY_LEN(units) &&
               (strlen(units[i].name) != length || strncasecmp(unit, units[i].name, length) != 0))
            i++;
        if (i == ARRAY_LEN(units))
            return NAN;
        total += number * (double)units[i].ns;
        text = unit + length + strspn(unit + length, " ");
    } while (*text);
    return round(total);
}

int read_duration(struct reader *reader, const struct tree_node *node, const char *what, uint64_t min_ns,
                  uint64_t max_ns, const char *range, uint64_t *ret)
{
    struct config_text text;

    int r = read_text(reader, node, what, MAX_NAME_BYTES, &text);
    if (r < 0)
        return r;

    const double ns = parse_duration(text.text);
    if (isnan(ns))
        return error_at(
            reader->err, -EINVAL, node->where,
            "%s is '%s', which is not a duration; write a number and a unit, like 100ms, 10s or 1m", what,
            text.text);
    if (ns < (double)min_ns || ns > (double)max_ns)
        return error_at(reader->err, -EINVAL, node->where, "%s is '%s'; it must be from %s", what, text.text,
                        range);
    *ret = (uint64_t)ns;
    return 0;
}

bool is_identifier(const char *text)
{
    if (!isalpha((unsigned char)*text) && *text != '_')
        return false;
    while (isalnum((unsigned char)*text) || *text == '_')
        text++;
    return *text == '\0';
}
