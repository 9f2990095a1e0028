#include "pmustatd/host/tracepoints.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/cleanup.h"
#include "pmustatd/host/kernel.h"

static const char *const mounts[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

int tracepoint_id(const char *subsystem, const char *name, uint64_t *ret)
{
    char path[PATH_MAX], text[32];
    int result = -ENODEV;

    if (strpbrk(subsystem, "/.") || strpbrk(name, "/."))
        return -ENOENT;
    for (size_t i = 0; i < ARRAY_LEN(mounts); i++) {
        (void)snprintf(path, sizeof(path), "%s/events/%s/%s/id", mounts[i], subsystem, name);
        int r = kernel_read_text(path, text, sizeof(text));
        if (r == 0) {
            *ret = strtoull(text, NULL, 10);
            return 0;
        }
        if (r == -EACCES || r == -EPERM)
            result = -EACCES;
        (void)snprintf(path, sizeof(path), "%s/events/header_page", mounts[i]);
        if (r == -ENOENT && kernel_read_text(path, text, sizeof(text)) == 0)
            return -ENOENT;
    }
    return result;
}

struct tracepoint_search {
    const char *subsystems, *names;
    tracepoint_visitor visit;
    void *context;
    const char *mount, *subsystem;
    int result; /* of `visit`. A directory that cannot be listed is not a failure. */
};

static int visit_name(const char *name, void *context)
{
    struct tracepoint_search *search = context;
    uint64_t id = 0;

    if (fnmatch(search->names, name, 0) == 0 && tracepoint_id(search->subsystem, name, &id) == 0)
        search->result = search->visit(search->subsystem, name, search->context);
    return search->result;
}

static int visit_subsystem(const char *subsystem, void *context)
{
    struct tracepoint_search *search = context;
    char path[PATH_MAX];

    if (fnmatch(search->subsystems, subsystem, 0) != 0)
        return 0;
    search->subsystem = subsystem;
    (void)snprintf(path, sizeof(path), "%s/events/%s", search->mount, subsystem);
    if (kernel_list_directory(path, visit_name, search) == -ENOMEM)
        search->result = -ENOMEM;
    return search->result;
}

int tracepoints_visit(const char *subsystems, const char *names, tracepoint_visitor visit, void *context)
{
    struct tracepoint_search search = { subsystems, names, visit, .context = context };
    char path[PATH_MAX];

    for (size_t i = 0; i < ARRAY_LEN(mounts); i++) {
        search.mount = mounts[i];
        (void)snprintf(path, sizeof(path), "%s/events", mounts[i]);
        const int r = kernel_list_directory(path, visit_subsystem, &search);
        if (r == 0 || r == -ENOMEM || search.result < 0)
            return r;
    }
    return 0;
}
