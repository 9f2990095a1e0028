/* The tap: loads bpf/cgroup.bpf.c, and talks to it through its maps. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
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

struct tap_cpu {
    int fds[CGROUP_MAX_EVENTS];
    size_t n_fds;
};

struct cgroup_tap {
    struct bpf_object *object;
    struct bpf_link *switch_link, *move_link;
    int flush_fd, events_fd, cpus_fd, host_fd;
    struct epoch_map tallies, paths;
    uint64_t root_id, lost_ns;
    uint32_t epoch;
    struct cpulist watched;
    struct tap_cpu *cpus;
    int n_cpus;
};

/* Only the verifier's log tells: libbpf 1.1 cannot probe for a helper on newer kernels. */
static bool helper_was_refused;

static int log_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
    char *text = NULL, *rest = NULL;

    if (level == LIBBPF_DEBUG || vasprintf(&text, format, arguments) < 0)
        return 0;
    helper_was_refused |= strstr(text, "cannot use helper bpf_perf_event_read_value") != NULL;
    /* The verifier's verdict is at the end of a long log. */
    for (const char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        log_debug("%s", line);
    free(text);
    return 0;
}

static int size_map(const struct cgroup_tap *tap, const char *name, size_t n_entries)
{
    return bpf_map__set_max_entries(bpf_object__find_map_by_name(tap->object, name), (uint32_t)n_entries);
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

static int load(struct cgroup_tap *tap, size_t capacity, size_t n_lanes)
{
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "pmustatd");
    size_t n_cpus = (size_t)tap->n_cpus;
    int r = 0;

    (void)libbpf_set_print(log_libbpf);
    tap->object = bpf_object__open_mem(cgroup_object_start, (size_t)(cgroup_object_end - cgroup_object_start),
                                       &options);
    if (!tap->object)
        return -errno;
    if ((r = size_map(tap, "events", n_cpus * CGROUP_MAX_EVENTS)) < 0 ||
        (r = size_map(tap, "cpus", n_cpus)) < 0 || (r = size_map(tap, "tallies", capacity * n_lanes)) < 0 ||
        (r = size_map(tap, "paths", capacity)) < 0 || (r = bpf_object__load(tap->object)) < 0)
        return r;
    /* libbpf has read and freed the kernel's BTF, which is several times the size of the daemon. */
    (void)malloc_trim(0);

    tap->flush_fd = bpf_program__fd(bpf_object__find_program_by_name(tap->object, "pmustatd_flush"));
    tap->events_fd = bpf_object__find_map_fd_by_name(tap->object, "events");
    tap->cpus_fd = bpf_object__find_map_fd_by_name(tap->object, "cpus");
    tap->host_fd = bpf_object__find_map_fd_by_name(tap->object, "host");
    tap->cpus = calloc(n_cpus, sizeof(*tap->cpus));
    if (!tap->cpus || !epoch_map_init(&tap->tallies, tap->object, "tallies") ||
        !epoch_map_init(&tap->paths, tap->object, "paths"))
        return -ENOMEM;
    tap->move_link = bpf_program__attach(bpf_object__find_program_by_name(tap->object, "pmustatd_move"));
    if (!tap->move_link)
        return -errno;
    tap->switch_link = bpf_program__attach(bpf_object__find_program_by_name(tap->object, "pmustatd_switch"));
    return tap->switch_link ? 0 : -errno;
}

int kernel_cgroup_tap_open(int root_fd, size_t capacity, size_t n_lanes, struct cgroup_tap **ret,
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
    struct cgroup_tap *tap = calloc(1, sizeof(*tap));
    if (!tap)
        return error_oom(err);
    tap->n_cpus = n_cpus;
    tap->root_id = root.st_ino; /* a cgroup's id is its directory's inode number */

    int r = load(tap, capacity, n_lanes);
    if (r < 0) {
        kernel_cgroup_tap_close(tap);
        if (r == -EPERM)
            return error_set(err, r,
                             "loading the BPF program takes CAP_BPF and CAP_PERFMON; under systemd, add the "
                             "drop-in cgroups.conf");
        if (helper_was_refused)
            return error_set(err, -EIO, "this kernel lacks bpf_perf_event_read_value(); use another release");
        /* The two codes that have a meaning of their own are not the kernel's to give. */
        return error_set(err, r == -ENOSYS || r == -ENODATA ? -EIO : r, "cannot load the BPF program: %s",
                         strerror(-r));
    }
    *ret = tap;
    return 0;
}

void kernel_cgroup_tap_close(struct cgroup_tap *tap)
{
    if (!tap)
        return;
    (void)bpf_link__destroy(tap->switch_link);
    (void)bpf_link__destroy(tap->move_link);
    bpf_object__close(tap->object);
    epoch_map_release(&tap->tallies);
    epoch_map_release(&tap->paths);
    free(tap->cpus);
    free(tap);
}

/* Gives -ENXIO for a CPU that is offline. */
static int command(const struct cgroup_tap *tap, int cpu, uint64_t what)
{
    uint64_t arguments[] = { what, tap->epoch };
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = arguments, .ctx_size_in = sizeof(arguments),
                .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = (uint32_t)cpu);

    return bpf_prog_test_run_opts(tap->flush_fd, &options);
}

static uint32_t event_key(int cpu, size_t index)
{
    return (uint32_t)cpu * CGROUP_MAX_EVENTS + (uint32_t)index;
}

static int set_events(struct cgroup_tap *tap, int cpu, const struct cgroup_watch *watch)
{
    struct cpu_state state = {
        .root_id = tap->root_id,
        .lane = watch->lane,
        .anchored = watch->anchored,
        .n_parts = (uint32_t)watch->n_parts,
    };
    uint32_t first_event = 0;

    for (size_t i = 0; i < watch->n_parts; i++) {
        state.parts[i] = (struct cpu_part){ .first_event = first_event,
                                            .n_events = (uint32_t)watch->parts[i].n_events,
                                            .rotates = watch->parts[i].rotates };
        first_event += state.parts[i].n_events;
    }
    for (size_t i = 0; i < watch->n_events; i++) {
        uint32_t key = event_key(cpu, i);
        int r = bpf_map_update_elem(tap->events_fd, &key, &watch->events[i].fd, BPF_ANY);
        if (r < 0)
            return r;
        state.weights[i] = watch->events[i].weight;
        tap->cpus[cpu].fds[tap->cpus[cpu].n_fds++] = watch->events[i].fd;
    }
    return bpf_map_update_elem(tap->cpus_fd, &cpu, &state, BPF_ANY);
}

int kernel_cgroup_watch(struct cgroup_tap *tap, int cpu, const struct cgroup_watch *watch)
{
    if (cpu >= tap->n_cpus)
        return -ERANGE;
    cpulist_add(&tap->watched, cpu);

    int r = set_events(tap, cpu, watch);
    if (r >= 0)
        r = command(tap, cpu, COMMAND_START);
    if (r < 0)
        kernel_cgroup_unwatch(tap, cpu, false);
    return r;
}

void kernel_cgroup_unwatch(struct cgroup_tap *tap, int cpu, bool closing)
{
    struct cpulist one = { 0 };

    if (!cpulist_has(&tap->watched, cpu))
        return;
    cpulist_add(&one, cpu);
    cpulist_subtract(&tap->watched, &one);
    if (command(tap, cpu, COMMAND_STOP) < 0)
        (void)bpf_map_update_elem(tap->cpus_fd, &cpu, &(struct cpu_state){ 0 }, BPF_ANY);
    for (size_t i = 0; i < tap->cpus[cpu].n_fds; i++) {
        uint32_t key = event_key(cpu, i);
        /* Each one, since a sibling that outlives its leader becomes a group of its own (perf_group_detach).
         */
        if (closing)
            (void)ioctl(tap->cpus[cpu].fds[i], PERF_EVENT_IOC_DISABLE, 0);
        (void)bpf_map_delete_elem(tap->events_fd, &key);
    }
    tap->cpus[cpu].n_fds = 0;
}

void kernel_cgroup_flush(struct cgroup_tap *tap, int cpu)
{
    if (cpulist_has(&tap->watched, cpu))
        (void)command(tap, cpu, COMMAND_FLUSH);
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
        memmove(map->values + n * map->value_size, map->values + i * map->value_size, map->value_size);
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

int kernel_cgroup_collect(struct cgroup_tap *tap,
                          void (*visit)(const struct cgroup_record *record, void *context), void *context,
                          uint64_t *ret_lost_ns)
{
    const struct epoch_map *tallies = &tap->tallies, *paths = &tap->paths;
    struct host_state host = { .lost_ns = tap->lost_ns };
    uint64_t unnamed_ns = 0;

    tap->epoch++;
    CPULIST_FOREACH(cpu, &tap->watched)
        (void)command(tap, cpu, COMMAND_FLUSH);

    int r = epoch_map_take(&tap->tallies, tap->epoch);
    if (r < 0 && tallies->n == 0)
        return r;
    (void)epoch_map_take(&tap->paths, tap->epoch);

    for (uint32_t t = 0, p = 0; t < tallies->n; t++) {
        const struct tally_key *key = &tallies->keys[tallies->order[t]];
        const struct cgroup_tally *tally = (const struct cgroup_tally *)tallies->values + tallies->order[t];

        while (p < paths->n && paths->keys[paths->order[p]].cgroup_id < key->cgroup_id)
            p++;
        if (p == paths->n || paths->keys[paths->order[p]].cgroup_id != key->cgroup_id) {
            unnamed_ns += tally->ns;
            continue;
        }
        const char *path = ((const struct cgroup_path *)paths->values)[paths->order[p]].text;
        if (*path)
            visit(&(struct cgroup_record){ path, key->lane, tally }, context);
    }

    (void)bpf_map_lookup_elem(tap->host_fd, &(uint32_t){ 0 }, &host);
    *ret_lost_ns = host.lost_ns - tap->lost_ns + unnamed_ns;
    tap->lost_ns = host.lost_ns;
    return 0;
}
