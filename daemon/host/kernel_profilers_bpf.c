/* Loads bpf/profilers.bpf.c, and reads what it writes. */
#include <assert.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "bpf/profilers_maps.h"
#include "pmustatd/base/log.h"
#include "pmustatd/host/kernel_profilers.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "profilers_object_start: .incbin \"" PROFILERS_OBJECT_PATH "\"\n"
        "profilers_object_end:\n"
        ".popsection");
extern const char profilers_object_start[] __attribute__((visibility("hidden")));
extern const char profilers_object_end[] __attribute__((visibility("hidden")));

static_assert(sizeof(struct cpulist) == PROFILERS_MASK_WORDS * sizeof(uint64_t), "masks are copied whole");

enum { LINK_LIST, LINK_OPENED, LINK_ENABLED, LINK_MOVED, N_LINKS };
static const char *const program_names[N_LINKS] = { "pmustatd_list", "pmustatd_opened", "pmustatd_enabled",
                                                    "pmustatd_moved" };

struct profilers {
    struct bpf_object *object;
    struct bpf_link *links[N_LINKS];
    struct ring_buffer *bell;
    uint32_t n_mask_words;
};

static int log_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
    CLEANUP(freep) char *text = NULL;
    char *rest = NULL;

    if (level == LIBBPF_DEBUG || vasprintf(&text, format, arguments) < 0)
        return 0;
    for (const char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        log_debug("%s", line);
    return 0;
}

static int ignore_sound(void *context, void *data, size_t size)
{
    (void)context, (void)data, (void)size;
    return 0;
}

/* The hooks are on by default, and a unit that was written without them may answer bpf() with SIGSYS. */
static bool filter_kills_for_bpf(void)
{
    int status = 0;

    if (prctl(PR_GET_SECCOMP) <= 0)
        return false;
    const pid_t child = fork();
    if (child == 0) {
        (void)prctl(PR_SET_DUMPABLE, 0);
        (void)bpf_iter_create(-1);
        _exit(EXIT_SUCCESS);
    }
    return child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status);
}

static int attach_until(struct profilers *profilers, size_t last)
{
    for (size_t i = 0; i <= last; i++) {
        if (profilers->links[i])
            continue;
        profilers->links[i] =
            bpf_program__attach(bpf_object__find_program_by_name(profilers->object, program_names[i]));
        if (!profilers->links[i])
            return -errno;
    }
    return 0;
}

static int load(struct profilers *profilers)
{
    /* Without the path, libbpf looks for a type that this kernel lacks in the modules, which takes
     * CAP_SYS_ADMIN. */
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "pmustatd_yield", .btf_custom_path = BTF_PATH);

    int r = libbpf_num_possible_cpus();
    if (r < 0 || r > CPULIST_MAX)
        return r < 0 ? r : -ERANGE;
    profilers->n_mask_words = ((uint32_t)r + 63) / 64;

    (void)libbpf_set_print(log_libbpf);
    profilers->object = bpf_object__open_mem(
        profilers_object_start, (size_t)(profilers_object_end - profilers_object_start), &options);
    if (!profilers->object)
        return -errno;
    r = bpf_object__load(profilers->object);
    /* libbpf has read and freed the kernel's BTF, which is several times the size of the daemon. */
    (void)malloc_trim(0);
    if (r < 0 || (r = attach_until(profilers, LINK_OPENED)) < 0)
        return r;
    profilers->bell = ring_buffer__new(bpf_object__find_map_fd_by_name(profilers->object, "bell"),
                                       ignore_sound, NULL, NULL);
    return profilers->bell ? 0 : -errno;
}

int kernel_profilers_open(struct profilers **ret, struct error *err)
{
    CLEANUP(kernel_profilers_closep) struct profilers *profilers = calloc(1, sizeof(*profilers));

    if (!profilers)
        return error_oom(err);
    if (access(BTF_PATH, R_OK) < 0)
        return error_set(err, -ENODATA, "cannot read " BTF_PATH ": %s", strerror(errno));
    int r = filter_kills_for_bpf() ? -EPERM : load(profilers);
    if (r == -EPERM)
        return error_set(err, r, "loading the BPF hooks takes CAP_BPF, CAP_PERFMON and the call bpf()");
    if (r < 0)
        return error_set(err, r == -ENOSYS ? -EIO : r, "the kernel refuses the BPF hooks: %s", strerror(-r));
    *ret = TAKE_PTR(profilers);
    return 0;
}

void kernel_profilers_close(struct profilers *profilers)
{
    if (!profilers)
        return;
    ring_buffer__free(profilers->bell);
    for (size_t i = 0; i < ARRAY_LEN(profilers->links); i++)
        (void)bpf_link__destroy(profilers->links[i]);
    bpf_object__close(profilers->object);
    free(profilers);
}

int kernel_profilers_watch(struct profilers *profilers, const struct machine *machine,
                           const struct cpulist *cpus, bool cpu_events)
{
    struct profilers_settings settings = { .n_mask_words = profilers->n_mask_words,
                                           .cpu_events = cpu_events };

    for (size_t i = 0, n = 0; i < machine->n_pmus && n < PROFILERS_MAX_PMUS; i++) {
        if (machine->pmus[i].kind == PMU_CORE)
            settings.pmu_types[n++] = machine->pmus[i].type;
    }
    memcpy(settings.watched, cpus->words, sizeof(settings.watched));
    return bpf_map_update_elem(bpf_object__find_map_fd_by_name(profilers->object, "settings_map"),
                               &(uint32_t){ 0 }, &settings, BPF_ANY);
}

int kernel_profilers_follow(struct profilers *profilers)
{
    return attach_until(profilers, LINK_MOVED);
}

int kernel_profilers_fd(const struct profilers *profilers)
{
    return bpf_object__find_map_fd_by_name(profilers->object, "bell");
}

bool kernel_profilers_take_news(struct profilers *profilers)
{
    return ring_buffer__consume(profilers->bell) > 0;
}

int kernel_profilers_list(struct profilers *profilers,
                          void (*visit)(const struct counter_user *user, const struct cpulist *cpus,
                                        void *context),
                          void *context)
{
    const size_t mask_size = profilers->n_mask_words * sizeof(uint64_t);
    const size_t record_size = sizeof(struct counter_user) + mask_size;
    CLEANUP(closep) int fd = bpf_iter_create(bpf_link__fd(profilers->links[LINK_LIST]));
    struct cpulist cpus = { 0 };
    char records[16384];

    if (fd < 0)
        return fd;
    /* The kernel buffers whole records, so asking for whole ones gives whole ones. */
    for (ssize_t length; (length = read(fd, records, sizeof(records) / record_size * record_size)) != 0;) {
        if (length < 0 && errno != EAGAIN) /* which only says that it has been at it for long */
            return -errno;
        for (ssize_t offset = 0; offset < length; offset += (ssize_t)record_size) {
            struct counter_user user;

            memcpy(&user, records + offset, sizeof(user));
            memcpy(cpus.words, records + offset + sizeof(user), mask_size);
            visit(&user, &cpus, context);
        }
    }
    return 0;
}
