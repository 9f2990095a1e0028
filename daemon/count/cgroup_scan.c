#include "cgroup_scan.h"

#include <stdio.h>
#include <string.h>

#include "pmustatd/host/cgroup_tally.h"
#include "pmustatd/host/kernel_cgroup_tree.h"

/* A pattern that has matched a directory so far: its part for the children, and what follows or NULL. */
struct partial_match {
    size_t pattern;
    char *name;
    const char *rest;
};

struct scan {
    int root_fd, error;
    void (*found)(const char *path, uint64_t id, size_t pattern, void *context);
    void *context;
};

struct scanned_directory {
    struct scan *scan;
    const char *path;
    struct arena arena;
    struct partial_match *matches;
    size_t n_matches;
};

static void add_match(struct scanned_directory *directory, size_t pattern, const char *rest)
{
    const size_t length = strcspn(rest, "/");
    char *name = arena_strndup(&directory->arena, rest, length);

    if (name && ARENA_APPEND(&directory->arena, directory->matches, directory->n_matches))
        directory->matches[directory->n_matches - 1] =
            (struct partial_match){ pattern, name, rest[length] ? rest + length + 1 : NULL };
    else
        directory->scan->error = -ENOMEM;
}

static void visit_child(const char *name, uint64_t id, void *context);

/* Releases it. */
static void descend(struct scanned_directory *directory)
{
    const int r = directory->n_matches > 0
                      ? kernel_cgroup_list(directory->scan->root_fd, directory->path, visit_child, directory)
                      : 0;

    if (r < 0 && r != -ENOENT && r != -EACCES)
        directory->scan->error = r;
    arena_release(&directory->arena);
}

static void visit_child(const char *name, uint64_t id, void *context)
{
    const struct scanned_directory *parent = context;
    char path[CGROUP_PATH_SIZE];
    struct scanned_directory child = { parent->scan, .path = path };

    if ((size_t)snprintf(path, sizeof(path), "%s%s%s", parent->path, *parent->path ? "/" : "", name) >=
        sizeof(path))
        return;
    FOREACH(match, parent->matches, parent->n_matches) {
        if (!cgroup_pattern_matches(match->name, name))
            continue;
        if (match->rest)
            add_match(&child, match->pattern, match->rest);
        else
            parent->scan->found(path, id, match->pattern, parent->scan->context);
    }
    descend(&child);
}

int cgroup_scan(int root_fd, const struct config_cgroups *config,
                void (*found)(const char *path, uint64_t id, size_t pattern, void *context), void *context)
{
    struct scan scan = { root_fd, 0, found, context };
    struct scanned_directory root = { &scan, .path = "" };

    for (size_t i = 0; i < config->n_patterns; i++)
        add_match(&root, i, config->patterns[i].text);
    descend(&root);
    return scan.error;
}
