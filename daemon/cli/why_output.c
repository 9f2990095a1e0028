#include "why_output.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "why_advice.h"

enum { NAME_WIDTH = 38, BAR_WIDTH = 25, LINE_WIDTH = 80 };

/* Places that have the same path and core type. */
struct alike_places {
    const struct why_place *first;
    size_t n;
};

static int compare_paths(const struct why_place *a, const struct why_place *b)
{
    const int order = strcmp(a->path, b->path);

    return order != 0 ? order : strcmp(a->core_type, b->core_type);
}

static int compare_places(const void *a, const void *b)
{
    const struct why_place *x = a, *y = b;

    return compare_paths(x, y) != 0 ? compare_paths(x, y) : x->id - y->id;
}

static int compare_sizes(const void *a, const void *b)
{
    const struct alike_places *x = a, *y = b;

    return x->n != y->n ? (x->n < y->n ? 1 : -1) : x->first->id - y->first->id;
}

static int compare_ratios(const void *a, const void *b)
{
    const struct why_node *x = a, *y = b;

    return x->ratio != y->ratio ? (x->ratio < y->ratio ? 1 : -1) : strcmp(x->name, y->name);
}

/* The children of `parent`, the largest first, each with the mean of the places that have it. */
static size_t mean_children(struct alike_places alike, const char *parent, struct why_node *ret,
                            size_t capacity)
{
    size_t n = 0;

    FOREACH(place, alike.first, alike.n) {
        FOREACH(node, place->nodes, place->n_nodes) {
            size_t i = 0;

            if (strcmp(node->parent, parent) != 0)
                continue;
            while (i < n && strcmp(ret[i].name, node->name) != 0)
                i++;
            if (i == capacity)
                continue;
            if (i == n)
                ret[n++] = (struct why_node){ node->name, parent, 0, 0 };
            ret[i].level++; /* for now, the number of places */
            ret[i].ratio += (node->ratio - ret[i].ratio) / ret[i].level;
        }
    }
    qsort(ret, n, sizeof(*ret), compare_ratios);
    return n;
}

/* `rest` is the path below `parent`. */
static void write_children(struct alike_places alike, const char *parent, const char *rest, int level,
                           struct buffer *out)
{
    struct why_node children[32];
    const size_t n = mean_children(alike, parent, children, ARRAY_LEN(children)), length = strcspn(rest, "/");

    FOREACH(child, children, n) {
        const bool on_path = length > 0 && strncmp(child->name, rest, length) == 0 && !child->name[length];
        const long n_marks = lround(fmin(fmax(child->ratio, 0), 1) * BAR_WIDTH);

        buffer_printf(out, "%*s%-*s %6.1f%% |", 2 * level, "", NAME_WIDTH - 2 * level, child->name,
                      100 * child->ratio);
        for (long i = 0; i < BAR_WIDTH; i++)
            buffer_add(out, i < n_marks ? "#" : " ");
        buffer_add(out, on_path && !rest[length] ? "| <==\n" : "|\n");
        if (on_path)
            write_children(alike, child->name, rest + length + (rest[length] == '/'), level + 1, out);
    }
}

static void write_wrapped(const char *text, struct buffer *out)
{
    for (size_t column = 0; *text; text += strspn(text, " ")) {
        const size_t length = strcspn(text, " ");

        if (column > 0 && column + 1 + length > LINE_WIDTH) {
            buffer_add(out, "\n");
            column = 0;
        }
        buffer_printf(out, "%s%.*s", column == 0 ? "  " : " ", (int)length, text);
        column += (column == 0 ? 2 : 1) + length;
        text += length;
    }
    buffer_add(out, "\n");
}

static void write_alike(struct alike_places alike, struct buffer *out)
{
    const struct why_place *first = alike.first;
    const char *advice = why_advice(first->path);
    struct cpulist ids = { 0 };

    FOREACH(place, alike.first, alike.n)
        cpulist_add(&ids, place->id);
    buffer_add(out, first->kind);
    if (strcmp(first->kind, "host") != 0) {
        buffer_add(out, " ");
        cpulist_format(&ids, out);
    }
    if (*first->core_type)
        buffer_printf(out, " (%s)", first->core_type);
    buffer_printf(out, ": %s\n\n",
                  *first->path ? first->path : "nothing stands out, or the path is still being followed");
    write_children(alike, "", first->path, 1, out);
    if (advice) {
        buffer_add(out, "\n");
        write_wrapped(advice, out);
    }
}

void why_write_text(struct why_places *places, struct buffer *out)
{
    struct alike_places *all = ARENA_NEW(&places->arena, struct alike_places, places->n);
    size_t n = 0;

    if (places->n == 0)
        buffer_add(out, "No CPU has been busy for long enough to have a bottleneck.\n");
    out->failed |= !all;
    if (!all || places->n == 0)
        return;
    qsort(places->items, places->n, sizeof(*places->items), compare_places);
    FOREACH(place, places->items, places->n) {
        if (n == 0 || compare_paths(all[n - 1].first, place) != 0)
            all[n++].first = place;
        all[n - 1].n++;
    }
    qsort(all, n, sizeof(*all), compare_sizes);
    for (size_t i = 0; i < n; i++) {
        buffer_add(out, i > 0 ? "\n" : "");
        write_alike(all[i], out);
    }
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

static json_t *place_as_json(const struct why_place *place)
{
    const char *slash = strrchr(place->path, '/');
    json_t *nodes = json_array();

    FOREACH(node, place->nodes, place->n_nodes) {
        if (json_array_append_new(nodes, json_pack("{ss ss? si sf}", "node", node->name, "parent",
                                                   unless_empty(node->parent), "level", node->level, "ratio",
                                                   node->ratio)) < 0) {
            json_decref(nodes);
            return NULL;
        }
    }
    return json_pack("{si ss* ss? ss? ss? so}", place->kind, place->id, "core_type",
                     unless_empty(place->core_type), "node", unless_empty(slash ? slash + 1 : place->path),
                     "path", unless_empty(place->path), "advice", why_advice(place->path), "nodes", nodes);
}

void why_write_json(const struct why_places *places, struct buffer *out)
{
    json_auto_t *all = json_array();

    FOREACH(place, places->items, places->n)
        out->failed |= json_array_append_new(all, place_as_json(place)) < 0;

    CLEANUP(freep) char *text = json_dumps(all, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    out->failed |= !text;
    buffer_printf(out, "%s\n", text ? text : "");
}
