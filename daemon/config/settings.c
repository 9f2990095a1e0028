/* The keys that set up the daemon, rather than name what to count. */
#include <string.h>

#include "pmustatd/base/file.h"
#include "pmustatd/base/units.h"
#include "reader.h"

enum { MAX_PORT = 65535 };

static const char *const aggregates[] = {
    [AGGREGATE_CPU] = "cpu",       [AGGREGATE_CORE] = "core", [AGGREGATE_NUMA] = "numa",
    [AGGREGATE_SOCKET] = "socket", [AGGREGATE_HOST] = "host", NULL,
};

const char *aggregate_name(enum aggregate aggregate)
{
    return aggregates[aggregate];
}

/* The port of HOST:PORT, or -1. Whether the host exists is found out when it is bound. */
static long address_port(const char *address)
{
    const char *colon = strrchr(address, ':');
    if (!colon || colon[1] == '\0' || colon[1 + strspn(colon + 1, "0123456789")] != '\0')
        return -1;

    const bool bracketed = address[0] == '[' && colon - address > 2 && colon[-1] == ']';
    const char *host = address + bracketed, *host_end = colon - bracketed;
    const long port = strtol(colon + 1, NULL, 10);
    return host + strcspn(host, bracketed ? "[]/, " : "[]/, :") == host_end && port <= MAX_PORT ? port : -1;
}

static int read_listen(struct reader *reader, const struct tree_node *node)
{
    struct config *config = reader->config;
    struct config_text *listen = NULL;

    int r = read_texts(reader, node, "'listen'", MAX_LIST_ENTRIES, &listen, &config->n_listen);
    if (r < 0)
        return r;
    for (size_t i = 0; i < config->n_listen; i++) {
        const long port = address_port(listen[i].text);

        if (port < 0)
            return error_at(
                reader->err, -EINVAL, listen[i].where,
                "'%.100s' is not HOST:PORT; write it like \"127.0.0.1:10380\", \"[::1]:10380\" or "
                "\":10380\"",
                listen[i].text);
        for (size_t j = 0; port > 0 && j < i; j++) {
            if (strcmp(listen[i].text, listen[j].text) == 0)
                return error_at(reader->err, -EINVAL, listen[i].where,
                                "'%.100s' is in 'listen' twice; keep one of them", listen[i].text);
        }
    }
    config->listen = listen;
    return 0;
}

static int add_cpus(struct reader *reader, struct config_text text)
{
    struct cpulist cpus;

    int r = cpulist_parse(text.text, &cpus);
    if (r == -ERANGE)
        return error_at(reader->err, -EINVAL, text.where, "'%.100s' goes past the limit of CPU %d", text.text,
                        CPULIST_MAX - 1);
    if (r < 0 || cpulist_size(&cpus) == 0)
        return error_at(reader->err, -EINVAL, text.where,
                        "'%.100s' is not a CPU list; write it like 0-15,32, or write auto or all", text.text);
    CPULIST_FOREACH(cpu, &cpus)
        cpulist_add(&reader->config->cpus, cpu);
    return 0;
}

static int read_cpus(struct reader *reader, const struct tree_node *node)
{
    struct config *config = reader->config;
    struct config_text *parts = NULL;
    size_t n_parts = 0;

    int r = read_texts(reader, node, "'cpus'", CPULIST_MAX, &parts, &n_parts);
    if (r < 0 || (n_parts == 1 && strcasecmp(parts[0].text, "auto") == 0))
        return r;
    config->cpu_choice = n_parts == 1 && strcasecmp(parts[0].text, "all") == 0 ? CPUS_ALL : CPUS_LISTED;
    for (size_t i = 0; config->cpu_choice == CPUS_LISTED && i < n_parts && r == 0; i++)
        r = add_cpus(reader, parts[i]);
    return r;
}

static int read_aggregate(struct reader *reader, const struct tree_node *node)
{
    unsigned index = 0;

    int r = tree_to_choice(node, "'aggregate'", aggregates, &index, reader->err);
    reader->config->aggregate = index;
    return r;
}

static int read_multiplex(struct reader *reader, const struct tree_node *node)
{
    static const char *const names[] = { [MULTIPLEX_TIMER] = "timer", [MULTIPLEX_KERNEL] = "kernel", NULL };
    unsigned index = 0;

    int r = tree_to_choice(node, "'multiplex'", names, &index, reader->err);
    reader->config->multiplex = index;
    return r;
}

static int read_adaptive(struct reader *reader, const struct tree_node *node)
{
    return tree_to_bool(node, "'adaptive'", &reader->config->adaptive, reader->err);
}

static int read_yield(struct reader *reader, const struct tree_node *node)
{
    return tree_to_bool(node, "'yield'", &reader->config->yield, reader->err);
}

/* The kernel's rotation puts on as many groups as fit, and so would fill the reserved counters. */
static int read_reserve(struct reader *reader, const struct tree_node *node)
{
    struct config *config = reader->config;

    int r = tree_to_unsigned(node, "'reserve'", 0, CONFIG_MAX_RESERVE, &config->reserve, reader->err);
    if (r < 0 || config->reserve == 0)
        return r;
    if (config->multiplex == MULTIPLEX_KERNEL)
        return error_at(reader->err, -EINVAL, node->where,
                        "the kernel's rotation would use the reserved counters; remove 'multiplex: kernel'");
    config->adaptive = false;
    return 0;
}

static int read_slice(struct reader *reader, const struct tree_node *node)
{
    return read_duration(reader, node, "'slice'", NS_PER_MSEC, 10 * NS_PER_SEC, "1ms to 10s",
                         &reader->config->slice_ns);
}

static int read_window(struct reader *reader, const struct tree_node *node)
{
    struct config *config = reader->config;

    int r = read_duration(reader, node, "'window'", NS_PER_SEC, 3600 * NS_PER_SEC, "1s to 1h",
                          &config->window_ns);
    if (r == 0 && config->window_ns < config->slice_ns)
        return error_at(reader->err, -EINVAL, node->where,
                        "'window' is '%s', which is shorter than 'slice'; make it several slices long",
                        node->text);
    return r;
}

static int read_catalogs(struct reader *reader, const struct tree_node *node)
{
    struct config *config = reader->config;
    struct config_text *paths = NULL;

    if (node->kind == TREE_NULL || (node->kind == TREE_LIST && node->n == 0))
        return 0;
    int r = read_texts(reader, node, "'catalogs'", MAX_LIST_ENTRIES, &paths, &config->catalogs.n);
    if (r < 0)
        return r;

    const char **catalogs = ARENA_NEW(reader->arena, const char *, config->catalogs.n);
    if (!catalogs)
        return error_oom(reader->err);
    for (size_t i = 0; i < config->catalogs.n; i++) {
        catalogs[i] = path_beside(reader->arena, config->path, paths[i].text);
        if (!catalogs[i])
            return error_oom(reader->err);
    }
    config->catalogs.paths = catalogs;
    return 0;
}

static int read_vendor_metrics(struct reader *reader, const struct tree_node *node)
{
    struct config *config = reader->config;
    struct config_text *wanted = NULL;

    if (node->kind == TREE_NULL || (node->kind == TREE_LIST && node->n == 0))
        return 0;
    if (config->catalogs.n == 0)
        return error_at(reader->err, -EINVAL, node->where,
                        "vendors' metrics are not built in; name their files too, as in "
                        "'catalogs: [/usr/local/share/pmu-events]'");
    int r =
        read_texts(reader, node, "'vendor_metrics'", CONFIG_MAX_METRICS, &wanted, &config->n_vendor_metrics);
    for (size_t i = 0; r == 0 && i < config->n_vendor_metrics; i++) {
        if (strpbrk(wanted[i].text, ", ;") || strlen(wanted[i].text) > MAX_NAME_BYTES)
            return error_at(reader->err, -EINVAL, wanted[i].where,
                            "'%.100s' is not one name; write a list, like [tma_info_thread_ipc, Branches]",
                            wanted[i].text);
    }
    config->vendor_metrics = wanted;
    return r;
}

int read_settings(struct reader *reader, const struct tree_node *root)
{
    static const struct {
        const char *key;
        int (*read)(struct reader *reader, const struct tree_node *node);
    } settings[] = {
        { "listen", read_listen },
        { "cpus", read_cpus },
        { "aggregate", read_aggregate },
        { "multiplex", read_multiplex },
        { "slice", read_slice },
        { "window", read_window }, /* which looks at the slice */
        { "catalogs", read_catalogs },
        { "cgroups", read_cgroups },
        { "adaptive", read_adaptive },
        { "yield", read_yield },
        { "reserve", read_reserve },               /* which looks at who rotates */
        { "vendor_metrics", read_vendor_metrics }, /* which looks at the catalogs */
    };
    /* Loopback, because counters are a side channel. */
    static const struct config_text loopback = { .text = "127.0.0.1:10380" };
    struct config *config = reader->config;
    int r = 0;

    config->listen = &loopback;
    config->n_listen = 1;
    config->adaptive = config->yield = true;
    config->slice_ns = 100 * NS_PER_MSEC;
    config->window_ns = 10 * NS_PER_SEC;
    for (size_t i = 0; i < ARRAY_LEN(settings) && r == 0; i++) {
        const struct tree_node *node = find_value(root, settings[i].key);
        r = node ? settings[i].read(reader, node) : 0;
    }
    return r;
}
