/* The key `groups`. */
#include <assert.h>
#include <string.h>

#include "pmustatd/base/buffer.h"
#include "pmustatd/event/spec.h"
#include "pmustatd/event/spec_list.h"
#include "reader.h"

enum { MAX_WEIGHT = 100, MAX_EVENT_LIST_BYTES = 64 * 1024 };

static bool is_bare(const struct tree_node *node)
{
    return node->kind == TREE_SCALAR && !node->quoted;
}

static bool opens_terms(const char *text)
{
    const char *slash = strchr(text, '/');

    return slash && !strchr(slash + 1, '/');
}

/* YAML splits an unquoted event at its commas. The halves would get messages that hide the cause. */
static int check_for_split_events(struct reader *reader, const struct tree_node *list)
{
    for (size_t i = 1; list->flow && i < list->n; i++) {
        const struct tree_node *head = list->items[i - 1], *tail = list->items[i];

        if (is_bare(head) && is_bare(tail) && (opens_terms(head->text) || spec_is_qualifier(tail->text)))
            return error_at(reader->err, -EINVAL, head->where,
                            "inside [...] a comma ends the entry, so '%.100s,%.100s' was split; quote the "
                            "whole event, like [\"cpu/event=0x3c,umask=0/\"]",
                            head->text, tail->text);
    }
    return 0;
}

static int read_event_name(struct reader *reader, const struct tree_node *node, struct config_event *event)
{
    struct config_text name;

    int r = read_text(reader, node, "an event's 'name'", MAX_NAME_BYTES, &name);
    if (r < 0)
        return r;

    bool is_taken = formula_word_kind(name.text) != FORMULA_EVENT;
    for (size_t i = reader->n_given_names; i < reader->n_definitions; i++)
        is_taken |= strcmp(reader->definitions[i].name, name.text) == 0;
    if (is_taken)
        return error_at(reader->err, -EINVAL, name.where,
                        "'%s' already has a meaning in formulas; choose another name", name.text);
    event->name = name.text;
    return 0;
}

/* YAML reads perf's {a,b} without quotes as a mapping whose keys have no values. */
static bool is_perf_group(const struct tree_node *node)
{
    for (size_t i = 0; node->kind == TREE_MAP && i < node->n; i++) {
        if (node->pairs[i].value->kind != TREE_NULL)
            return false;
    }
    return node->kind == TREE_MAP && node->flow && node->n > 0 && !find_value(node, "name") &&
           !find_value(node, "event");
}

static int read_perf_group(struct reader *reader, const struct tree_node *node, struct config_text *ret)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };

    for (size_t i = 0; i < node->n; i++)
        buffer_printf(&text, "%s%s", i > 0 ? "," : "", node->pairs[i].key->text);
    if (text.failed)
        return error_oom(reader->err);
    const struct tree_node joined = { TREE_SCALAR, node->where, .text = text.data };
    return read_text(reader, &joined, "an event", MAX_EVENT_LIST_BYTES, ret);
}

/* An entry is one event, perhaps with a name, or a list as perf's -e takes it. */
static int read_entry(struct reader *reader, const struct tree_node *node, struct config_event **events,
                      size_t *n)
{
    static const char *const keys[] = { "name", "event", NULL };
    const struct tree_node *name = tree_get(node, "name"), *spec = node;
    struct config_text text = { "", node->where };
    struct spec_list list;
    int r = 0;

    if (is_perf_group(node))
        r = read_perf_group(reader, node, &text);
    else if (node->kind != TREE_MAP || ((r = tree_check_keys(node, "an event", keys, reader->err)) == 0 &&
                                        (r = require_value(reader, node, "this entry", "event", &spec)) == 0))
        r = read_text(reader, spec, "an event", MAX_EVENT_LIST_BYTES, &text);
    if (r < 0)
        return r;
    if ((r = spec_list_split(text.text, reader->arena, &list, reader->err)) < 0)
        return error_at(reader->err, r, text.where, "%s", reader->err->message);
    if (name && list.n > 1)
        return error_at(reader->err, -EINVAL, name->where,
                        "one name cannot stand for %zu events; give each its own entry", list.n);
    if (*n + list.n > CONFIG_MAX_EVENTS)
        return error_at(reader->err, -E2BIG, text.where, "'events' has more than the limit of %d entries",
                        CONFIG_MAX_EVENTS);

    for (size_t i = 0; r == 0 && i < list.n; i++) {
        struct config_event *event = ARENA_APPEND(reader->arena, *events, *n);

        if (!event)
            return error_oom(reader->err);
        if (strlen(list.specs[i]) > FORMULA_MAX_NAME_BYTES)
            return error_at(reader->err, -E2BIG, text.where, "an event is longer than the limit of %d bytes",
                            FORMULA_MAX_NAME_BYTES);
        event->spec = (struct config_text){ list.specs[i], text.where };
        r = name ? read_event_name(reader, name, event) : 0;
    }
    return r;
}

static int read_events(struct reader *reader, const struct tree_node *node, struct config_group *group)
{
    struct tree_node list = { TREE_LIST, .items = &node, .n = 1 };
    struct config_event *events = NULL;

    int r = is_perf_group(node) ? 0 : read_list(reader, &node, "'events'", CONFIG_MAX_EVENTS, &list);
    if (r < 0 || (r = check_for_split_events(reader, &list)) < 0)
        return r;
    if (list.n == 0)
        return error_at(reader->err, -EINVAL, node->where,
                        "the group '%s' has no events; add some, or remove the group", group->name.text);
    for (size_t i = 0; i < list.n && r == 0; i++)
        r = read_entry(reader, list.items[i], &events, &group->n_events);
    assert(r < 0 || events);
    group->events = events;
    return r;
}

static int read_share(struct reader *reader, const struct tree_node *node, struct config_group *group)
{
    const struct tree_node *weight = find_value(node, "weight"), *always = find_value(node, "always");

    group->weight = 1;
    int r = always ? tree_to_bool(always, "'always'", &group->always, reader->err) : 0;
    if (r < 0 || !weight)
        return r;
    if ((r = tree_to_unsigned(weight, "'weight'", 1, MAX_WEIGHT, &group->weight, reader->err)) < 0)
        return r;
    if (group->always && group->weight != 1)
        return error_at(
            reader->err, -EINVAL, weight->where,
            "'weight' is %u, but a group with 'always: true' does not rotate; remove one of the two",
            group->weight);
    return 0;
}

static int read_group(struct reader *reader, const struct tree_node *node, struct config_group *group)
{
    static const char *const keys[] = { "name", "match", "when", "weight", "always", "events", NULL };
    const struct tree_node *name = NULL, *events = NULL;

    int r = tree_check_keys(node, "a group", keys, reader->err);
    if (r < 0 || (r = require_value(reader, node, "this group", "name", &name)) < 0 ||
        (r = read_text(reader, name, "a group's 'name'", MAX_NAME_BYTES, &group->name)) < 0 ||
        (r = read_scope(reader, node, &group->scope)) < 0 || (r = read_share(reader, node, group)) < 0 ||
        (r = require_value(reader, node, "this group", "events", &events)) < 0)
        return r;
    return read_events(reader, events, group);
}

static const char *event_label(const struct config_event *event)
{
    return event->name ? event->name : event->spec.text;
}

/* Two events under one label would be one series twice. `earlier` may be `group` itself. */
static int check_labels_differ(struct reader *reader, const struct config_group *earlier,
                               const struct config_group *group)
{
    for (size_t i = 0; i < group->n_events; i++) {
        for (size_t j = 0; j < (earlier == group ? i : earlier->n_events); j++) {
            const struct config_event *event = &group->events[i], *other = &earlier->events[j];

            if (strcmp(event_label(event), event_label(other)) == 0 &&
                strcmp(event->spec.text, other->spec.text) != 0 &&
                scopes_overlap(&earlier->scope, &group->scope))
                return error_at(reader->err, -EINVAL, event->spec.where,
                                "the name '%.100s' is taken by '%.100s' on line %u; choose another name",
                                event_label(event), other->spec.text, other->spec.where.line);
        }
    }
    return 0;
}

static int check_against_earlier(struct reader *reader, const struct config_group *groups, size_t index)
{
    const struct config_group *group = &groups[index];

    for (size_t i = 0; i <= index; i++) {
        if (i < index && strcmp(groups[i].name.text, group->name.text) == 0 &&
            scopes_overlap(&groups[i].scope, &group->scope))
            return error_at(reader->err, -EINVAL, group->name.where,
                            "the group name '%s' is taken on line %u; choose another name, or give the two "
                            "different CPUs to 'match'",
                            group->name.text, groups[i].name.where.line);
        int r = check_labels_differ(reader, &groups[i], group);
        if (r < 0)
            return r;
    }
    return 0;
}

int read_groups(struct reader *reader, const struct tree_node *node, struct config_rules *rules)
{
    int r = tree_expect(node, "'groups'", TREE_LIST, reader->err);
    if (r < 0)
        return r;

    struct config_group *groups = ARENA_NEW(reader->arena, struct config_group, node->n);
    if (!groups)
        return error_oom(reader->err);
    for (size_t i = 0, n_events = 0; i < node->n; i++) {
        if ((r = read_group(reader, node->items[i], &groups[i])) < 0)
            return r;
        n_events += groups[i].n_events;
        if (n_events > CONFIG_MAX_EVENTS)
            return error_at(reader->err, -E2BIG, node->items[i]->where,
                            "the groups have more than the limit of %d events", CONFIG_MAX_EVENTS);
        if ((r = check_against_earlier(reader, groups, i)) < 0)
            return r;
    }
    rules->groups = groups;
    rules->n_groups = node->n;
    return 0;
}
