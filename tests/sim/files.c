/* The files of sysfs and procfs. A directory exists while it holds one. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "sim/state.h"

struct sim_file {
    const char *path;
    const char *text; /* NULL once removed */
};

static size_t first_not_before(const char *path)
{
    size_t low = 0, high = sim.n_files;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(sim.files[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sim_set_file(const char *path, const char *text)
{
    ensure_booted();
    size_t i = first_not_before(path);

    if (i == sim.n_files || strcmp(sim.files[i].path, path) != 0) {
        (void)must(ARENA_APPEND(&sim.arena, sim.files, sim.n_files));
        memmove(&sim.files[i + 1], &sim.files[i], (sim.n_files - 1 - i) * sizeof(*sim.files));
        sim.files[i].path = must(arena_strdup(&sim.arena, path));
    }
    sim.files[i].text = text ? must(arena_strdup(&sim.arena, text)) : NULL;
}

static int open_file(void)
{
    ensure_booted();
    sim.n_file_calls++;
    int r = injected_failure();
    return r < 0 ? r : out_of_fds() ? -EMFILE : 0;
}

int kernel_read_text(const char *path, char *text, size_t size)
{
    int r = open_file();
    if (r < 0)
        return r;
    size_t i = first_not_before(path);
    if (i == sim.n_files || strcmp(sim.files[i].path, path) != 0 || !sim.files[i].text)
        return -ENOENT;
    sim.n_file_calls += 2;
    (void)snprintf(text, size, "%s", sim.files[i].text);
    return 0;
}

int kernel_read_online_cpus(char *text, size_t size)
{
    return kernel_read_text("/sys/devices/system/cpu/online", text, size);
}

int kernel_list_directory(const char *path, int (*visit)(const char *name, void *context), void *context)
{
    char prefix[PATH_MAX], name[NAME_MAX + 1] = "";
    const size_t length = (size_t)snprintf(prefix, sizeof(prefix), "%s/", path);
    int r = open_file();

    for (size_t i = first_not_before(prefix); r >= 0 && i < sim.n_files; i++) {
        if (strncmp(sim.files[i].path, prefix, length) != 0)
            break;
        const char *entry = sim.files[i].path + length;
        const size_t entry_length = strcspn(entry, "/");
        if (!sim.files[i].text || (strlen(name) == entry_length && strncmp(name, entry, entry_length) == 0))
            continue;
        (void)snprintf(name, sizeof(name), "%.*s", (int)entry_length, entry);
        r = visit(name, context);
    }
    if (!name[0])
        return r < 0 ? r : -ENOENT;
    sim.n_file_calls += 2;
    return r < 0 ? r : 0;
}
