#include "pmustatd/event/likwid_words.h"

#include <ctype.h>
#include <string.h>

extern const unsigned char likwid_file[];

int likwid_words_load(struct arena *arena, const char *cpu, struct likwid_words *ret, struct error *err)
{
    const char *text = (const char *)likwid_file;

    ret->cpu = cpu;
    return tree_parse(arena, text, strlen(text), "conf/likwid.yaml", &ret->root, err);
}

static const struct tree_node *member(const struct tree_node *map, const char *key)
{
    for (size_t i = 0; map && i < map->n; i++) {
        if (strcasecmp(map->pairs[i].key->text, key) == 0)
            return map->pairs[i].value;
    }
    return NULL;
}

static const char *text_of(const struct tree_node *node, const char *otherwise)
{
    return node ? node->text : otherwise;
}

static bool matches(const struct tree_node *cpus, const char *cpu)
{
    for (size_t i = 0; cpus && i < cpus->n; i++) {
        if (strcmp(cpus->items[i]->text, cpu) == 0)
            return true;
    }
    return !cpus;
}

static const struct tree_node *look_up(const struct likwid_words *words, const char *section,
                                       const char *name)
{
    const struct tree_node *entries = member(words->root, "cpus"), *found = NULL;

    for (size_t i = 0; entries && !found && i < entries->n; i++) {
        if (matches(member(entries->items[i], "match"), words->cpu))
            found = member(member(entries->items[i], section), name);
    }
    return found;
}

const char *likwid_words_cpu_of(const struct likwid_words *words, const char *directory)
{
    return text_of(member(member(words->root, "directories"), directory), NULL);
}

const char *likwid_words_event(const struct likwid_words *words, const char *name)
{
    return text_of(look_up(words, "events", name), NULL);
}

bool likwid_words_unit(const struct likwid_words *words, const char *name, struct likwid_unit *ret)
{
    const struct tree_node *unit = look_up(words, "units", name);

    if (unit)
        *ret = (struct likwid_unit){ text_of(member(unit, "pmu"), ""), text_of(member(unit, "prefix"), ""),
                                     (unsigned)strtoul(text_of(member(unit, "boxes"), "0"), NULL, 10),
                                     member(unit, "wide_umask") };
    return unit;
}

size_t likwid_unit_length(const char *counter)
{
    size_t length = strncasecmp(counter, "M2M", strlen("M2M")) == 0 ? strlen("M2M") : 0;

    if (length == 0) {
        while (isalpha((unsigned char)counter[length]))
            length++;
    }
    return length;
}
