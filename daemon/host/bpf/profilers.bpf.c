/* The hooks and the iterator of host/kernel_profilers.h. The hooks only ring a bell, and the iterator reads
 * the kernel's own lists, so there is no copy of them to go stale, and a job that came before us is found. */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "profilers_maps.h"

/* The kernel lets only programs that declare this attach to its functions and read its memory. */
char compatibility[] SEC("license") = "GPL";

/* The fields that we use. libbpf finds their offsets in the running kernel's BTF. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct list_head {
    struct list_head *next;
};
struct cpumask {
    unsigned long bits[1];
};
struct pmu {
    int type;
};
struct perf_event_pmu_context {
    int rotate_necessary;
};
struct perf_event_context {
    struct list_head event_list;
    struct task_struct *task;
    int rotate_necessary; /* until Linux 6.1 */
};
enum perf_event_state { PERF_EVENT_STATE_OFF = -1, PERF_EVENT_STATE_INACTIVE };
struct perf_event {
    struct list_head event_entry, owner_entry;
    struct perf_event *group_leader, *parent;
    struct pmu *pmu;
    enum perf_event_state state;
    __u64 total_time_enabled, id;
    struct perf_event_attr attr;
    struct perf_event_context *ctx;
    struct perf_event_pmu_context *pmu_ctx; /* from Linux 6.2 */
};
struct task_struct {
    int tgid;
    char comm[16];
    struct task_struct *group_leader;
    struct cpumask cpus_mask;
    struct perf_event_context *perf_event_ctxp;
    struct list_head perf_event_list;
};
/* Until Linux 6.1, a task has one context for hardware events and one for the rest. */
struct task_struct___two_contexts {
    struct perf_event_context *perf_event_ctxp[2];
};
struct bpf_iter_meta {
    struct seq_file *seq;
};
struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};
#pragma clang attribute pop

/* Of one list. It also ends a walk that a concurrent removal has led astray. */
enum { MAX_EVENTS = 1 << 16 };

struct scratch {
    __u32 has_rung;
    struct profilers_record record;
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct profilers_settings);
} settings_map SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct scratch);
} scratch_map SEC(".maps");

/* libbpf rounds the size up to a page. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 4096);
} bell SEC(".maps");

static __always_inline void *only_entry(void *map)
{
    const __u32 key = 0;

    return bpf_map_lookup_elem(map, &key);
}

static __always_inline struct perf_event_context *context_of(struct task_struct *task)
{
    struct task_struct___two_contexts *older = (void *)task;

    if (bpf_core_field_exists(task->perf_event_ctxp))
        return BPF_CORE_READ(task, perf_event_ctxp);
    return BPF_CORE_READ(older, perf_event_ctxp[0]);
}

static __always_inline bool is_core_event(const struct profilers_settings *settings, struct perf_event *event)
{
    const __u32 type = (__u32)BPF_CORE_READ(event, pmu, type);

    for (int i = 0; i < PROFILERS_MAX_PMUS; i++) {
        if (type != 0 && settings->pmu_types[i] == type)
            return true;
    }
    return false;
}

struct overlap {
    const struct profilers_settings *settings;
    const unsigned long *bits;
    bool found;
};

static long find_overlap(__u32 index, struct overlap *overlap)
{
    __u64 word = 0;

    (void)bpf_probe_read_kernel(&word, sizeof(word), overlap->bits + index);
    overlap->found = (word & overlap->settings->watched[index % PROFILERS_MASK_WORDS]) != 0;
    return overlap->found;
}

static __always_inline void ring(const struct profilers_settings *settings, struct task_struct *task)
{
    struct overlap overlap = { settings, task->cpus_mask.bits, false };
    struct scratch *scratch = only_entry(&scratch_map);

    if (!scratch || scratch->has_rung)
        return;
    (void)bpf_loop(settings->n_mask_words, find_overlap, &overlap, 0);
    if (overlap.found) {
        scratch->has_rung = true;
        (void)bpf_ringbuf_output(&bell, &scratch->has_rung, sizeof(scratch->has_rung), BPF_RB_FORCE_WAKEUP);
    }
}

static __always_inline int ring_for_event(struct perf_event *event)
{
    struct task_struct *task = event->ctx->task;

    if (!task) /* an event of a whole CPU, such as ours */
        return 0;
    const struct profilers_settings *settings = only_entry(&settings_map);
    if (settings && is_core_event(settings, event))
        ring(settings, task);
    return 0;
}

SEC("fexit/perf_install_in_context")
int pmustatd_opened(void **arguments)
{
    return ring_for_event(arguments[1]);
}

SEC("fexit/_perf_event_enable")
int pmustatd_enabled(void **arguments)
{
    return ring_for_event(arguments[0]);
}

/* sched_setaffinity() and cpusets both end here. */
SEC("fexit/set_cpus_allowed_common")
int pmustatd_moved(void **arguments)
{
    struct task_struct *task = arguments[0];

    if (!context_of(task))
        return 0;
    const struct profilers_settings *settings = only_entry(&settings_map);
    if (settings)
        ring(settings, task);
    return 0;
}

struct walk {
    const struct profilers_settings *settings;
    struct counter_user *user;
    const struct list_head *head, *entry;
};

/* Returns NULL at the end of the list. */
static __always_inline struct perf_event *next_event(struct walk *walk, __u32 entry_offset)
{
    const struct list_head *entry = walk->entry;

    walk->entry = BPF_CORE_READ(entry, next);
    return walk->entry && walk->entry != walk->head ? (void *)((char *)walk->entry - entry_offset) : NULL;
}

/* Counts the event. Its leader says how the whole group is scheduled, so those are the flags returned. */
static __always_inline struct perf_event_attr take_census(struct event_census *census,
                                                          struct perf_event *event)
{
    struct perf_event *leader = BPF_CORE_READ(event, group_leader);
    struct perf_event_attr attr;

    (void)bpf_core_read(&attr, PERF_ATTR_SIZE_VER0, &leader->attr);
    census->n_pinned += attr.pinned;
    census->n_flexible += !attr.pinned;
    return attr;
}

/* merge_sched_in() sets this when an event finds no counter, and it is cleared as the task leaves its CPU. */
static __always_inline bool must_rotate(struct perf_event *event)
{
    if (bpf_core_field_exists(event->pmu_ctx))
        return BPF_CORE_READ(event, pmu_ctx, rotate_necessary);
    return BPF_CORE_READ(event, ctx, rotate_necessary);
}

static long visit_task_event(__attribute__((unused)) __u32 index, struct walk *walk)
{
    struct perf_event *event = next_event(walk, bpf_core_field_offset(struct perf_event, event_entry));
    struct counter_user *user = walk->user;

    if (!event || !is_core_event(walk->settings, event))
        return !event;
    const struct perf_event_attr attr = take_census(&user->on_task, event);
    if (attr.pinned)
        return 0;

    struct perf_event *parent = BPF_CORE_READ(event, parent), *original = parent ? parent : event;
    const __u64 id = BPF_CORE_READ(original, id);
    if (user->job == 0 || id < user->job)
        user->job = id;
    user->enabled |= attr.enable_on_exec || BPF_CORE_READ(event, group_leader, state) > PERF_EVENT_STATE_OFF;
    user->waiting |= must_rotate(event);
    user->enabled_ns += BPF_CORE_READ(event, total_time_enabled);
    return 0;
}

static long visit_owned_event(__attribute__((unused)) __u32 index, struct walk *walk)
{
    struct perf_event *event = next_event(walk, bpf_core_field_offset(struct perf_event, owner_entry));

    if (event && !BPF_CORE_READ(event, ctx, task) && is_core_event(walk->settings, event))
        (void)take_census(&walk->user->on_cpus, event);
    return !event;
}

SEC("iter/task")
int pmustatd_list(struct bpf_iter__task *iterator)
{
    const struct profilers_settings *settings = only_entry(&settings_map);
    struct scratch *scratch = only_entry(&scratch_map);
    struct task_struct *task = iterator->task;

    if (!task || !settings || !scratch)
        return 0;
    scratch->has_rung = false;
    struct perf_event_context *context = context_of(task);
    if (!context && !settings->cpu_events)
        return 0;

    struct counter_user *user = &scratch->record.user;
    *user = (struct counter_user){ .pid = (__u32)task->tgid };
    if (context) {
        struct walk walk = { settings, user, &context->event_list, &context->event_list };
        (void)bpf_loop(MAX_EVENTS, visit_task_event, &walk, 0);
    }
    if (settings->cpu_events) {
        struct walk walk = { settings, user, &task->perf_event_list, &task->perf_event_list };
        (void)bpf_loop(MAX_EVENTS, visit_owned_event, &walk, 0);
    }

    __u64 mask_size = settings->n_mask_words * sizeof(__u64);
    barrier_var(mask_size); /* or the verifier sees the bound checked on another register */
    if (mask_size > sizeof(scratch->record.cpus) || !(user->on_task.n_flexible | user->on_task.n_pinned |
                                                      user->on_cpus.n_flexible | user->on_cpus.n_pinned))
        return 0;
    (void)BPF_CORE_READ_STR_INTO(&user->name, task, group_leader, comm);
    (void)bpf_core_read(scratch->record.cpus, (__u32)mask_size, &task->cpus_mask);
    (void)bpf_seq_write(iterator->meta->seq, &scratch->record, (__u32)(sizeof(*user) + mask_size));
    return 0;
}
