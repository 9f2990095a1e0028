/* Loads bpf/cgroup.bpf.c, and talks to it through its maps. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "bpf/cgroup_maps.h"
#include "pmustatd/base/cpulist.h"
#include "pmustatd/base/log.h"
#include "pmustatd/host/kernel_cgroup.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "cgroup_object_start: .incbin \"" CGROUP_OBJECT_PATH "\"\n"
        "cgroup_object_end:\n"
        ".popsection");
extern const char cgroup_object_start[] __attribute__((visibility("hidden")));
extern const char cgroup_object_end[] __attribute__((visibility("hidden")));

/* A hash map, and room for a copy of it. Only the pages that come to be used take memory. */
struct epoch_map {
    int fd;
    uint32_t capacity, n;
    size_t value_size;
    struct tally_key *keys;
    char *values;
    uint32_t *order; /* indices of the `n` entries that were taken, by cgroup id */
};

struct cgroup_bpf {
    struct bpf_object *object;
    struct bpf_link *switch_link, *move_link;
    int flush_fd, events_fd, cpus_fd, host_fd;
    struct epoch_map tallies, paths;
    uint64_t root_id, lost_ns;
    uint32_t epoch;
    struct cpulist watched;
    struct held_fds {
        size_t n_events, n_clocks;
    } * held; /* by CPU */
    struct cgroup_record *records;
    bool needs_clocks;
    int n_cpus;
};

static int log_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
    char *text = NULL, *rest = NULL;

    if (level == LIBBPF_DEBUG || vasprintf(&text, format, arguments) < 0)
        return 0;
    /* The verifier's verdict is at the end of a long log. */
    for (const char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        log_debug("%s", line);
    free(text);
    return 0;
}

static int size_map(const struct cgroup_bpf *bpf, const char *name, size_t n_entries)
{
    return bpf_map__set_max_entries(bpf_object__find_map_by_name(bpf->object, name), (uint32_t)n_entries);
}

static bool epoch_map_init(struct epoch_map *map, const struct bpf_object *object, const char *name)
{
    const struct bpf_map *loaded = bpf_object__find_map_by_name(object, name);

    map->fd = bpf_map__fd(loaded);
    map->capacity = bpf_map__max_entries(loaded);
    map->value_size = bpf_map__value_size(loaded);
    map->keys = calloc(map->capacity, sizeof(*map->keys));
    map->values = calloc(map->capacity, map->value_size);
    map->order = calloc(map->capacity, sizeof(*map->order));
    return map->keys && map->values && map->order;
}

static void epoch_map_release(struct epoch_map *map)
{
    free(map->keys);
    free(map->values);
    free(map->order);
}

static int load_object(struct cgroup_bpf *bpf, size_t capacity, size_t n_tallies)
{
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "pmustatd");
    const size_t n_cpus = (size_t)bpf->n_cpus;
    int r = 0;

    bpf_object__close(bpf->object);
    bpf->object = bpf_object__open_mem(cgroup_object_start, (size_t)(cgroup_object_end - cgroup_object_start),
                                       &options);
    if (!bpf->object)
        return -errno;
    if ((r = size_map(bpf, "events", n_cpus * FDS_PER_CPU)) < 0 || (r = size_map(bpf, "cpus", n_cpus)) < 0 ||
        (r = size_map(bpf, "tallies", capacity * n_tallies)) < 0 ||
        (r = size_map(bpf, "paths", capacity)) < 0 ||
        (r = bpf_map__set_initial_value(bpf_object__find_map_by_name(bpf->object, ".rodata"),
                                        &bpf->needs_clocks, sizeof(bpf->needs_clocks))) < 0)
        return r;
    return bpf_object__load(bpf->object);
}

static int load(struct cgroup_bpf *bpf, size_t capacity, size_t n_tallies)
{
    (void)libbpf_set_print(log_libbpf);
    int r = load_object(bpf, capacity, n_tallies);
    /* Debian's 6.12.122 offers bpf_perf_event_read_value() to no program. Loading is the probe, since libbpf
     * 1.1's own misreads what newer kernels answer. */
    if (r == -EINVAL) {
        bpf->needs_clocks = true;
        r = load_object(bpf, capacity, n_tallies);
    }
    if (r < 0)
        return r;
    /* libbpf has read and freed the kernel's BTF, which is several times the size of the daemon. */
    (void)malloc_trim(0);

    bpf->flush_fd = bpf_program__fd(bpf_object__find_program_by_name(bpf->object, "pmustatd_flush"));
    bpf->events_fd = bpf_object__find_map_fd_by_name(bpf->object, "events");
    bpf->cpus_fd = bpf_object__find_map_fd_by_name(bpf->object, "cpus");
    bpf->host_fd = bpf_object__find_map_fd_by_name(bpf->object, "host");
    bpf->held = calloc((size_t)bpf->n_cpus, sizeof(*bpf->held));
    bpf->records = calloc(capacity * n_tallies, sizeof(*bpf->records));
    if (!bpf->held || !bpf->records || !epoch_map_init(&bpf->tallies, bpf->object, "tallies") ||
        !epoch_map_init(&bpf->paths, bpf->object, "paths"))
        return -ENOMEM;
    bpf->move_link = bpf_program__attach(bpf_object__find_program_by_name(bpf->object, "pmustatd_move"));
    if (!bpf->move_link)
        return -errno;
    bpf->switch_link = bpf_program__attach(bpf_object__find_program_by_name(bpf->object, "pmustatd_switch"));
    return bpf->switch_link ? 0 : -errno;
}

int kernel_cgroup_bpf_open(int root_fd, size_t capacity, size_t n_tallies, struct cgroup_bpf **ret,
                           struct error *err)
{
    struct stat root;

    if (access(BTF_PATH, R_OK) < 0)
        return error_set(err, -ENODATA, "cannot read " BTF_PATH ": %s", strerror(errno));
    if (fstat(root_fd, &root) < 0)
        return error_set(err, -EIO, "cannot examine the cgroup root: %s", strerror(errno));

    int n_cpus = libbpf_num_possible_cpus();
    if (n_cpus < 0)
        return error_set(err, -EIO, "cannot count the possible CPUs: %s", strerror(-n_cpus));
    struct cgroup_bpf *bpf = calloc(1, sizeof(*bpf));
    if (!bpf)
        return error_oom(err);
    bpf->n_cpus = n_cpus;
    bpf->root_id = root.st_ino; /* a cgroup's id is its directory's inode number */

    int r = load(bpf, capacity, n_tallies);
    if (r < 0) {
        kernel_cgroup_bpf_close(bpf);
        if (r == -EPERM)
            return error_set(err, r, "loading the BPF program takes CAP_BPF and CAP_PERFMON");
        /* These codes would have another meaning for the caller. EACCES is the verifier's refusal. */
        return error_set(err, r == -ENOSYS || r == -ENODATA || r == -EACCES ? -EIO : r,
                         "cannot load the BPF program: %s", strerror(-r));
    }
    *ret = bpf;
    return 0;
}

void kernel_cgroup_bpf_close(struct cgroup_bpf *bpf)
{
    if (!bpf)
        return;
    (void)bpf_link__destroy(bpf->switch_link);
    (void)bpf_link__destroy(bpf->move_link);
    bpf_object__close(bpf->object);
    epoch_map_release(&bpf->tallies);
    epoch_map_release(&bpf->paths);
    free(bpf->held);
    free(bpf->records);
    free(bpf);
}

bool kernel_cgroup_needs_clocks(const struct cgroup_bpf *bpf)
{
    return bpf->needs_clocks;
}

/* Gives -ENXIO for a CPU that is offline. */
static int command(const struct cgroup_bpf *bpf, int cpu, uint64_t what)
{
    uint64_t arguments[] = { what, bpf->epoch };
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = arguments, .ctx_size_in = sizeof(arguments),
                .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = (uint32_t)cpu);

    return bpf_prog_test_run_opts(bpf->flush_fd, &options);
}

static uint32_t event_key(int cpu, size_t index)
{
    return (uint32_t)cpu * FDS_PER_CPU + (uint32_t)index;
}

static int set_events(struct cgroup_bpf *bpf, int cpu, const struct cgroup_watch *watch)
{
    struct cpu_state state = {
        .root_id = bpf->root_id,
        .uncounted = watch->uncounted,
        .core_type = watch->core_type,
        .n_tallied = (uint32_t)watch->n_tallied,
        .n_groups = (uint32_t)watch->n_groups,
    };
    uint32_t first_event = 0;

    for (size_t i = 0; i < watch->n_groups; i++) {
        state.groups[i] = (struct cpu_group){ .first_event = first_event,
                                              .n_events = (uint32_t)watch->groups[i].n_events,
                                              .rotates = watch->groups[i].rotates };
        first_event += state.groups[i].n_events;
    }
    for (size_t i = 0; i < watch->n_events; i++) {
        uint32_t key = event_key(cpu, i);
        int r = bpf_map_update_elem(bpf->events_fd, &key, &watch->events[i].fd, BPF_ANY);
        if (r < 0)
            return r;
        state.indices[i] = watch->events[i].index;
        state.count_addresses[i] = watch->events[i].follows_slots ? COUNT_WANTED : 0;
        bpf->held[cpu].n_events++;
    }
    for (size_t i = 0; bpf->needs_clocks && i < watch->n_groups; i++) {
        uint32_t key = event_key(cpu, CGROUP_MAX_FDS + i);
        int r = bpf_map_update_elem(bpf->events_fd, &key, &watch->groups[i].clock_fd, BPF_ANY);
        if (r < 0)
            return r;
        bpf->held[cpu].n_clocks++;
    }
    return bpf_map_update_elem(bpf->cpus_fd, &cpu, &state, BPF_ANY);
}

int kernel_cgroup_watch(struct cgroup_bpf *bpf, int cpu, const struct cgroup_watch *watch)
{
    if (cpu >= bpf->n_cpus)
        return -ERANGE;
    kernel_cgroup_unwatch(bpf, cpu);
    cpulist_add(&bpf->watched, cpu);

    int r = set_events(bpf, cpu, watch);
    if (r >= 0)
        r = command(bpf, cpu, COMMAND_START);
    if (r < 0)
        kernel_cgroup_unwatch(bpf, cpu);
    return r;
}

void kernel_cgroup_unwatch(struct cgroup_bpf *bpf, int cpu)
{
    struct cpulist one = { 0 };

    if (!cpulist_has(&bpf->watched, cpu))
        return;
    cpulist_add(&one, cpu);
    cpulist_subtract(&bpf->watched, &one);
    if (command(bpf, cpu, COMMAND_STOP) < 0)
        (void)bpf_map_update_elem(bpf->cpus_fd, &cpu, &(struct cpu_state){ 0 }, BPF_ANY);
    struct held_fds *held = &bpf->held[cpu];
    while (held->n_events > 0)
        (void)bpf_map_delete_elem(bpf->events_fd, &(uint32_t){ event_key(cpu, --held->n_events) });
    while (held->n_clocks > 0)
        (void)bpf_map_delete_elem(bpf->events_fd,
                                  &(uint32_t){ event_key(cpu, CGROUP_MAX_FDS + --held->n_clocks) });
}

void kernel_cgroup_flush(struct cgroup_bpf *bpf, int cpu)
{
    if (cpulist_has(&bpf->watched, cpu))
        (void)command(bpf, cpu, COMMAND_FLUSH);
}

static int compare_by_cgroup(const void *a, const void *b, void *keys)
{
    uint64_t first = ((const struct tally_key *)keys)[*(const uint32_t *)a].cgroup_id;
    uint64_t second = ((const struct tally_key *)keys)[*(const uint32_t *)b].cgroup_id;

    return (first > second) - (first < second);
}

/* Moves the entries of all epochs but the current one out of the kernel. */
static int epoch_map_take(struct epoch_map *map, uint32_t current_epoch)
{
    uint32_t n_read = map->capacity, position = 0, n = 0;

    map->n = 0;
    /* ENOENT marks the end of the map. */
    int r = bpf_map_lookup_batch(map->fd, NULL, &position, map->keys, map->values, &n_read, NULL);
    if (r < 0 && r != -ENOENT)
        return r;
    for (uint32_t i = 0; i < n_read; i++) {
        if (map->keys[i].epoch == current_epoch)
            continue;
        map->keys[n] = map->keys[i];
        if (n != i)
            memcpy(map->values + n * map->value_size, map->values + i * map->value_size, map->value_size);
        map->order[n] = n;
        n++;
    }
    /* What could not be deleted will be read again, so it does not count yet. */
    if (n > 0)
        r = bpf_map_delete_batch(map->fd, map->keys, &n, NULL);
    qsort_r(map->order, n, sizeof(*map->order), compare_by_cgroup, map->keys);
    map->n = n;
    return r == -ENOENT ? 0 : r;
}

int kernel_cgroup_collect(struct cgroup_bpf *bpf, struct cgroup_collection *ret)
{
    const struct epoch_map *tallies = &bpf->tallies, *paths = &bpf->paths;
    struct host_state host = { .lost_ns = bpf->lost_ns };
    uint64_t unnamed_ns = 0;
    size_t n_records = 0;

    bpf->epoch++;
    CPULIST_FOREACH(cpu, &bpf->watched)
        (void)command(bpf, cpu, COMMAND_FLUSH);

    int r = epoch_map_take(&bpf->tallies, bpf->epoch);
    if (r < 0 && tallies->n == 0)
        return r;
    (void)epoch_map_take(&bpf->paths, bpf->epoch);

    for (uint32_t t = 0, p = 0; t < tallies->n; t++) {
        const struct tally_key *key = &tallies->keys[tallies->order[t]];
        const struct cgroup_tally *tally = (const struct cgroup_tally *)tallies->values + tallies->order[t];

        while (p < paths->n && paths->keys[paths->order[p]].cgroup_id < key->cgroup_id)
            p++;
        if (p == paths->n || paths->keys[paths->order[p]].cgroup_id != key->cgroup_id) {
            unnamed_ns += tally->ns;
            continue;
        }
        const struct cgroup_path *path = (const struct cgroup_path *)paths->values + paths->order[p];
        if (*path->text || path->is_cut)
            bpf->records[n_records++] =
                (struct cgroup_record){ path->text, path->is_cut, key->core_type, key->uncounted, tally };
    }

    (void)bpf_map_lookup_elem(bpf->host_fd, &(uint32_t){ 0 }, &host);
    *ret = (struct cgroup_collection){ bpf->records, n_records, host.lost_ns - bpf->lost_ns + unnamed_ns };
    bpf->lost_ns = host.lost_ns;
    return 0;
}
