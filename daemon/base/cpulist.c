#include "pmustatd/base/cpulist.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <string.h>

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static int parse_cpu(const char **text)
{
    char *end = NULL;

    *text = skip_space(*text);
    if (!isdigit((unsigned char)**text))
        return -EINVAL;
    unsigned long cpu = strtoul(*text, &end, 10);
    *text = skip_space(end);
    return cpu < CPULIST_MAX ? (int)cpu : -ERANGE;
}

/* After a range, taskset's :N takes every Nth CPU, and the kernel's :USED/N the first USED of every N. */
static int parse_stride(const char **text, int *used, int *period)
{
    ++*text;
    *period = parse_cpu(text);
    if (*period > 0 && **text == '/') {
        ++*text;
        *used = *period;
        *period = parse_cpu(text);
    }
    return *period >= *used ? 0 : -EINVAL;
}

int cpulist_parse(const char *text, struct cpulist *ret)
{
    struct cpulist list = { 0 };

    for (text = skip_space(text); *text; text = skip_space(text)) {
        int first = parse_cpu(&text), last = first, used = 1, period = 1;
        if (first >= 0 && *text == '-') {
            text++;
            last = parse_cpu(&text);
            if (last >= 0 && *text == ':' && parse_stride(&text, &used, &period) < 0)
                return -EINVAL;
        }
        if (last < 0)
            return last;
        if (last < first || (*text && *text++ != ','))
            return -EINVAL;
        for (int cpu = first; cpu <= last; cpu++) {
            if ((cpu - first) % period < used)
                cpulist_add(&list, cpu);
        }
    }
    *ret = list;
    return 0;
}

void cpulist_format(const struct cpulist *list, struct buffer *out)
{
    const char *separator = "";

    for (int first = cpulist_next(list, -1); first >= 0;) {
        int last = first;
        while (cpulist_has(list, last + 1))
            last++;
        buffer_printf(out, "%s%d", separator, first);
        if (last > first)
            buffer_printf(out, "-%d", last);
        separator = ",";
        first = cpulist_next(list, last);
    }
}

void cpulist_add(struct cpulist *list, int cpu)
{
    assert(cpu >= 0 && cpu < CPULIST_MAX);
    list->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

bool cpulist_has(const struct cpulist *list, int cpu)
{
    return cpu >= 0 && cpu < CPULIST_MAX && (list->words[cpu / 64] >> (cpu % 64) & 1);
}

size_t cpulist_size(const struct cpulist *list)
{
    size_t size = 0;

    for (size_t i = 0; i < ARRAY_LEN(list->words); i++)
        size += (size_t)__builtin_popcountll(list->words[i]);
    return size;
}

int cpulist_next(const struct cpulist *list, int cpu)
{
    for (cpu++; cpu < CPULIST_MAX; cpu = (cpu / 64 + 1) * 64) {
        uint64_t rest = list->words[cpu / 64] >> (cpu % 64);
        if (rest)
            return cpu + __builtin_ctzll(rest);
    }
    return -1;
}

void cpulist_unite(struct cpulist *list, const struct cpulist *other)
{
    for (size_t i = 0; i < CPULIST_MAX / 64; i++)
        list->words[i] |= other->words[i];
}

void cpulist_intersect(struct cpulist *list, const struct cpulist *other)
{
    for (size_t i = 0; i < ARRAY_LEN(list->words); i++)
        list->words[i] &= other->words[i];
}

void cpulist_subtract(struct cpulist *list, const struct cpulist *other)
{
    for (size_t i = 0; i < ARRAY_LEN(list->words); i++)
        list->words[i] &= ~other->words[i];
}
