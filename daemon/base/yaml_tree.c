/* Builds the tree from libyaml's events. Its own loader has no limits, and lets aliases form cycles. */
#include "pmustatd/base/yaml_tree.h"

#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <yaml.h>

enum { MAX_TAG_DIRECTIVES = 64 };

/* What a node comes to with its aliases written out. */
struct extent {
    size_t n_nodes, n_bytes;
    unsigned depth;
};

struct anchor {
    const char *name;
    const struct tree_node *node; /* NULL until its end is reached */
    struct extent extent;
};

struct loader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct arena *arena;
    const char *text, *path;
    size_t length;
    void *anchors;       /* a tsearch(3) tree */
    struct extent total; /* `depth` is the deepest level reached within the current node */
    struct error *err;
};

static int load_node(struct loader *loader, unsigned depth, const struct tree_node **ret);

static struct location locate(const struct loader *loader, yaml_mark_t mark)
{
    return (struct location){ loader->path, (unsigned)mark.line + 1, (unsigned)mark.column + 1 };
}

static struct location locate_byte(const struct loader *loader, size_t offset)
{
    struct location where = { loader->path, 1, 1 };

    for (size_t i = 0; i < MIN(offset, loader->length); i++) {
        where.line += loader->text[i] == '\n';
        where.column = loader->text[i] == '\n' ? 1 : where.column + 1;
    }
    return where;
}

static bool line_has_tab(const struct loader *loader, size_t line)
{
    for (size_t i = 0, at = 0; i < loader->length && at <= line; i++) {
        if (at == line && loader->text[i] == '\t')
            return true;
        at += loader->text[i] == '\n';
    }
    return false;
}

static int report_syntax(const struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;

    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return error_oom(loader->err);
    if (parser->error == YAML_READER_ERROR)
        return error_at(loader->err, -EINVAL, locate_byte(loader, parser->problem_offset),
                        "%s; save the file as plain UTF-8 text", parser->problem);

    const char *fix = "check the indentation, and put a value that holds any of [ ] { } , : # * \" whole in "
                      "single quotes";
    if (line_has_tab(loader, parser->problem_mark.line))
        fix = "indent with spaces, not tabs";
    else if (memmem(loader->text, loader->length, "\u00a0", strlen("\u00a0")))
        fix = "the file holds no-break spaces, as text from a web page does; replace them with plain ones";
    if (!parser->context)
        return error_at(loader->err, -EINVAL, locate(loader, parser->problem_mark), "bad YAML: %s; %s",
                        parser->problem, fix);
    return error_at(loader->err, -EINVAL, locate(loader, parser->problem_mark),
                    "bad YAML: %s %s from line %zu; %s", parser->problem, parser->context,
                    parser->context_mark.line + 1, fix);
}

static int advance(struct loader *loader)
{
    yaml_event_delete(&loader->event);
    return yaml_parser_parse(&loader->parser, &loader->event) ? 0 : report_syntax(loader);
}

/* Adds `extent`, found below `depth` levels, to the total. */
static int account(struct loader *loader, struct extent extent, unsigned depth)
{
    const struct location where = locate(loader, loader->event.start_mark);
    struct extent *total = &loader->total;

    total->n_nodes += extent.n_nodes;
    total->n_bytes += extent.n_bytes;
    total->depth = MAX(total->depth, depth + extent.depth);
    if (total->depth > TREE_MAX_DEPTH)
        return error_at(loader->err, -E2BIG, where, "nested deeper than the limit of %d levels",
                        TREE_MAX_DEPTH);
    if (total->n_nodes > TREE_MAX_NODES)
        return error_at(loader->err, -E2BIG, where,
                        "more than the limit of %d values, with each alias written out", TREE_MAX_NODES);
    if (total->n_bytes > TREE_MAX_TEXT_BYTES)
        return error_at(loader->err, -E2BIG, where,
                        "more than the limit of %d MiB of text, with each alias written out",
                        TREE_MAX_TEXT_BYTES >> 20);
    return 0;
}

static int compare_anchors(const void *a, const void *b)
{
    return strcmp(((const struct anchor *)a)->name, ((const struct anchor *)b)->name);
}

/* A name that is used again hides the earlier anchor. */
static struct anchor *open_anchor(struct loader *loader, const yaml_char_t *name)
{
    struct anchor *anchor = ARENA_NEW(loader->arena, struct anchor, 1);
    if (!anchor || !(anchor->name = arena_strdup(loader->arena, (const char *)name)))
        return NULL;

    struct anchor **slot = tsearch(anchor, &loader->anchors, compare_anchors);
    return slot ? (*slot = anchor) : NULL;
}

static int load_alias(struct loader *loader, unsigned depth, const struct tree_node **ret)
{
    const struct location where = locate(loader, loader->event.start_mark);
    const struct anchor wanted = { .name = (const char *)loader->event.data.alias.anchor };
    struct anchor *const *found = tfind(&wanted, &loader->anchors, compare_anchors);

    if (!found)
        return error_at(loader->err, -EINVAL, where,
                        "the alias '*%.100s' has no anchor above it; add one, or quote the value",
                        wanted.name);
    if (!(*found)->node)
        return error_at(loader->err, -ELOOP, where,
                        "the alias '*%.100s' is inside its own anchor: such a cycle would nest past the "
                        "limit of %d levels",
                        wanted.name, TREE_MAX_DEPTH);
    *ret = (*found)->node;
    return account(loader, (*found)->extent, depth);
}

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && strcmp(text, *words) != 0)
        words++;
    return *words;
}

/* Any other tag, such as !vault or !!binary, says that the text is not the value. */
static int check_tag(const struct loader *loader, const yaml_char_t *tag, struct location where)
{
    static const char *const harmless[] = {
        "!",
        YAML_STR_TAG,
        YAML_INT_TAG,
        YAML_BOOL_TAG,
        YAML_NULL_TAG,
        YAML_FLOAT_TAG,
        YAML_SEQ_TAG,
        YAML_MAP_TAG,
        "tag:yaml.org,2002:merge",
        "tag:yaml.org,2002:python/tuple",
        NULL,
    };

    if (!tag || is_one_of((const char *)tag, harmless))
        return 0;
    return error_at(loader->err, -EINVAL, where,
                    "the tag '%.100s' is not supported; remove it, or quote the value", tag);
}

static int load_scalar(struct loader *loader, unsigned depth, struct tree_node *node)
{
    static const char *const nulls[] = { "", "~", "null", "Null", "NULL", NULL };
    const yaml_event_t *event = &loader->event;
    const char *text = (const char *)event->data.scalar.value, *tag = (const char *)event->data.scalar.tag;
    const size_t length = event->data.scalar.length;
    const bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

    if (strlen(text) != length)
        return error_at(loader->err, -EINVAL, node->where, "'%.100s' is followed by a NUL; remove it", text);
    if (!(node->text = arena_strndup(loader->arena, text, length)))
        return error_oom(loader->err);
    node->quoted = !plain || (tag && strcmp(tag, YAML_STR_TAG) == 0);
    node->kind = !node->quoted && is_one_of(text, nulls) ? TREE_NULL : TREE_SCALAR;
    node->verbatim = event->start_mark.line == event->end_mark.line &&
                     event->end_mark.column - event->start_mark.column == length + (plain ? 0 : 2);
    return account(loader, (struct extent){ .n_nodes = 1, .n_bytes = length }, depth);
}

static int load_list(struct loader *loader, unsigned depth, struct tree_node *node)
{
    const struct tree_node **items = NULL;
    int r;

    while ((r = advance(loader)) == 0 && loader->event.type != YAML_SEQUENCE_END_EVENT) {
        const struct tree_node **item = ARENA_APPEND(loader->arena, items, node->n);
        if (!item)
            return error_oom(loader->err);
        if ((r = load_node(loader, depth + 1, item)) < 0)
            return r;
    }
    node->items = items;
    return r;
}

static const struct tree_pair *find_pair(const struct tree_node *map, const char *key)
{
    for (size_t i = 0; i < map->n; i++) {
        if (strcmp(map->pairs[i].key->text, key) == 0)
            return &map->pairs[i];
    }
    return NULL;
}

static int add_pair(struct loader *loader, struct tree_node *map, struct tree_pair pair)
{
    struct tree_pair *pairs = (struct tree_pair *)map->pairs;

    if (map->n == TREE_MAX_KEYS)
        return error_at(loader->err, -E2BIG, pair.key->where, "more than the limit of %d keys in one mapping",
                        TREE_MAX_KEYS);
    struct tree_pair *added = ARENA_APPEND(loader->arena, pairs, map->n);
    if (!added)
        return error_oom(loader->err);
    *added = pair;
    map->pairs = pairs;
    return 0;
}

/* A mapping's own keys win over merged ones, and an earlier source over a later one. */
static int merge_into(struct loader *loader, struct tree_node *map, struct tree_pair merge)
{
    const bool several = merge.value->kind == TREE_LIST;

    for (size_t i = 0; i < (several ? merge.value->n : 1); i++) {
        const struct tree_node *source = several ? merge.value->items[i] : merge.value;

        if (source->kind != TREE_MAP)
            return error_at(loader->err, -EINVAL, merge.key->where,
                            "'<<' takes a mapping or a list of mappings; write it like <<: *defaults");
        for (size_t j = 0; j < source->n; j++) {
            int r = find_pair(map, source->pairs[j].key->text) ? 0 : add_pair(loader, map, source->pairs[j]);
            if (r < 0)
                return r;
        }
    }
    return 0;
}

static int load_map(struct loader *loader, unsigned depth, struct tree_node *node)
{
    struct tree_pair merge = { 0 };
    int r;

    while ((r = advance(loader)) == 0 && loader->event.type != YAML_MAPPING_END_EVENT) {
        struct tree_pair pair = { 0 };

        if ((r = load_node(loader, depth + 1, &pair.key)) < 0)
            return r;
        if (pair.key->kind == TREE_LIST || pair.key->kind == TREE_MAP)
            return error_at(loader->err, -EINVAL, pair.key->where,
                            "a key cannot be a list or a mapping; quote text that starts with [ or {");

        const bool merges = !pair.key->quoted && strcmp(pair.key->text, "<<") == 0;
        const struct tree_pair *first = merges ? &merge : find_pair(node, pair.key->text);
        if (first && first->key)
            return error_at(loader->err, -EINVAL, pair.key->where,
                            "duplicate key '%.100s', first given on line %u; keep one of them",
                            pair.key->text, first->key->where.line);
        if ((r = advance(loader)) < 0 || (r = load_node(loader, depth + 1, &pair.value)) < 0)
            return r;
        if (merges)
            merge = pair;
        else if ((r = add_pair(loader, node, pair)) < 0)
            return r;
    }
    return r == 0 && merge.key ? merge_into(loader, node, merge) : r;
}

static int load_content(struct loader *loader, unsigned depth, struct tree_node *node)
{
    const yaml_event_t *event = &loader->event;

    if (event->type == YAML_SCALAR_EVENT)
        return load_scalar(loader, depth, node);

    int r = account(loader, (struct extent){ .n_nodes = 1, .depth = 1 }, depth);
    if (r < 0)
        return r;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = TREE_LIST;
        node->flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        return load_list(loader, depth, node);
    }
    node->kind = TREE_MAP;
    node->flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    return load_map(loader, depth, node);
}

/* Loads the node that the current event starts. account() bounds the recursion. */
static int load_node(struct loader *loader, unsigned depth, const struct tree_node **ret)
{
    const yaml_event_t *event = &loader->event;
    const yaml_char_t *name, *tag;

    switch (event->type) {
    case YAML_ALIAS_EVENT:
        return load_alias(loader, depth, ret);
    case YAML_SCALAR_EVENT:
        name = event->data.scalar.anchor, tag = event->data.scalar.tag;
        break;
    case YAML_SEQUENCE_START_EVENT:
        name = event->data.sequence_start.anchor, tag = event->data.sequence_start.tag;
        break;
    case YAML_MAPPING_START_EVENT:
        name = event->data.mapping_start.anchor, tag = event->data.mapping_start.tag;
        break;
    default:
        return error_at(loader->err, -EINVAL, locate(loader, event->start_mark),
                        "bad YAML: a value is missing");
    }

    struct tree_node *node = ARENA_NEW(loader->arena, struct tree_node, 1);
    struct anchor *anchor = name ? open_anchor(loader, name) : NULL;
    if (!node || (name && !anchor))
        return error_oom(loader->err);
    *node = (struct tree_node){ .where = locate(loader, event->start_mark), .text = "" };

    const struct extent before = loader->total;
    loader->total.depth = depth;
    int r = check_tag(loader, tag, node->where);
    if (r < 0 || (r = load_content(loader, depth, node)) < 0)
        return r;
    if (anchor) {
        anchor->node = node;
        anchor->extent =
            (struct extent){ loader->total.n_nodes - before.n_nodes, loader->total.n_bytes - before.n_bytes,
                             loader->total.depth - depth };
    }
    loader->total.depth = MAX(loader->total.depth, before.depth);
    *ret = node;
    return 0;
}

/* Empty documents, as a stray `---` makes, are passed over. */
static int load_stream(struct loader *loader, const struct tree_node **root)
{
    int r;

    while ((r = advance(loader)) == 0 && loader->event.type != YAML_STREAM_END_EVENT) {
        const struct location start = locate(loader, loader->event.start_mark);
        const struct tree_node *document = NULL;

        if (loader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if ((r = advance(loader)) < 0 || (r = load_node(loader, 0, &document)) < 0)
            return r;
        if (document->kind == TREE_NULL)
            continue;
        if ((*root)->kind != TREE_NULL)
            return error_at(loader->err, -EINVAL, start,
                            "a second document starts here; remove the '---' to join the two");
        *root = document;
    }
    return r;
}

/* libyaml compares every %TAG with every other before it gives an event. The NUL is UTF-16's. */
static bool has_too_many_directives(const char *text, size_t length)
{
    size_t n = 0;

    for (size_t i = 0; i + 5 <= length; i++)
        n += text[i] == '%' && (memcmp(text + i, "%TAG", 4) == 0 || memcmp(text + i, "%\0T\0A", 5) == 0);
    return n > MAX_TAG_DIRECTIVES;
}

static void leave_to_arena(void *anchor)
{
    (void)anchor;
}

int tree_parse(struct arena *arena, const char *text, size_t length, const char *path,
               const struct tree_node **ret, struct error *err)
{
    struct loader loader = { .arena = arena, .text = text, .length = length, .path = path, .err = err };
    const struct location start = { path, 1, 1 };

    if (length > TREE_MAX_BYTES)
        return error_at(err, -EFBIG, start, "larger than the limit of %d MiB", TREE_MAX_BYTES >> 20);
    if (has_too_many_directives(text, length))
        return error_at(err, -E2BIG, start, "more than the limit of %d %%TAG directives", MAX_TAG_DIRECTIVES);

    struct tree_node *empty = ARENA_NEW(arena, struct tree_node, 1);
    if (!empty || !yaml_parser_initialize(&loader.parser))
        return error_oom(err);
    *empty = (struct tree_node){ .kind = TREE_NULL, .where = start, .text = "" };
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)(text ? text : ""), length);

    const struct tree_node *root = empty;
    int r = load_stream(&loader, &root);
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    tdestroy(loader.anchors, leave_to_arena);
    if (r == 0)
        *ret = root;
    return r;
}

const struct tree_node *tree_get(const struct tree_node *map, const char *key)
{
    const struct tree_pair *pair = map->kind == TREE_MAP ? find_pair(map, key) : NULL;

    return pair && pair->value->kind != TREE_NULL ? pair->value : NULL;
}
