/* The program of host/kernel_cgroup.h. Each entry point runs on the CPU that it accounts for, where none can
 * interrupt another: both tracepoints have interrupts off, and a command is an IPI or has preemption off. */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "cgroup_maps.h"

/* The kernel offers its tracepoints and bpf_perf_event_read_value() only to programs that declare this. */
char compatibility[] SEC("license") = "GPL";

/* Set by the loader, so that the verifier skips the call of a helper that the kernel does not offer. */
const volatile bool needs_clocks = false;

/* The fields that we use. libbpf finds their offsets in the running kernel's BTF. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct kernfs_node {
    const char *name;
    __u64 id;
};
struct cgroup_subsys_state {
    struct cgroup *cgroup;
    struct cgroup_subsys_state *parent;
};
struct cgroup {
    struct cgroup_subsys_state self;
    struct kernfs_node *kn;
};
struct css_set {
    struct cgroup *dfl_cgrp;
};
struct task_struct {
    struct css_set *cgroups;
};
typedef struct {
    long value;
} local64_t;
struct perf_event {
    local64_t count;
};
struct bpf_event_entry {
    struct perf_event *event;
};
struct bpf_array {
    void *ptrs[0];
};
#pragma clang attribute pop

enum {
    NAMED_LEVELS = 32, /* a power of two; a deeper cgroup is taken for its ancestor at this level */
    CLIMB_LEVELS = 64, /* the square root of the greatest depth */
    /* The events are read one after another, so their intervals differ a little from the clock's. */
    READ_SKEW_NS = 5000,
    STEADY_SKEW_NS = 1000000, /* a group that stays on is short by more only if a trial has held it off */
    SHARE_BITS = 16,
    MAX_ERRNO = 4095,
};

/* The part of an interval in which one event was on. The anchors' counts are 0 unless its group has them. */
struct seen_part {
    __u64 ns, instructions, cycles;
};

struct scratch {
    struct cgroup_tally interval, after_move;
    struct seen_part seen[CGROUP_MAX_EVENTS], group_seen;
    __u64 enabled_ns; /* the sum of all groups' */
    __u64 uncounted;
    __u64 ancestor; /* how far the climb to the root has come */
    const char *names[NAMED_LEVELS];
    __u64 length; /* of the path, with its NUL */
    volatile __u64 events_address;
    volatile __u32 depth;
    char path[2 * CGROUP_PATH_SIZE]; /* starts with a struct cgroup_path */
};

/* The loader sets the sizes that are missing. */
struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __type(key, __u32); /* CPU * FDS_PER_CPU + index */
    __type(value, __u32);
} events SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __type(key, __u32);
    __type(value, struct cpu_state);
} cpus SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, struct tally_key);
    __type(value, struct cgroup_tally);
} tallies SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, struct tally_key);
    __type(value, struct cgroup_path);
} paths SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct host_state);
} host SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct scratch);
} scratches SEC(".maps");

static __always_inline void *array_item(void *map, __u32 index)
{
    return bpf_map_lookup_elem(map, &index);
}

/* For an index that is below `n` anyway. Older verifiers forget a check once the value has been spilled, and
 * the compiler would drop or move one that it can see through. */
static __always_inline __u64 below(__u64 index, __u64 n)
{
    __asm__ volatile("" : "+r"(index));
    index = index < n ? index : 0;
    __asm__ volatile("" : "+r"(index));
    return index;
}

static __always_inline struct cpu_state *this_cpu(void)
{
    return array_item(&cpus, bpf_get_smp_processor_id());
}

static __always_inline struct cgroup *current_cgroup(void)
{
    return BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), cgroups, dfl_cgrp);
}

/* The functions that are not static are verified once each, and not once for each turn of a loop. */

/* Appends a name to the path. Returns 0, and leaves the path as it was, if it does not fit. */
__noinline int append_name(__u32 index)
{
    struct scratch *scratch = array_item(&scratches, 0);
    if (!scratch)
        return 0;

    __u64 start = scratch->length & (CGROUP_PATH_SIZE - 1);
    long size = bpf_probe_read_kernel_str(scratch->path + start, CGROUP_PATH_SIZE,
                                          scratch->names[index % NAMED_LEVELS]);
    if (size <= 0 || start + (__u64)size >= CGROUP_PATH_SIZE)
        return 0;
    if (start > 0)
        scratch->path[(start - 1) & (CGROUP_PATH_SIZE - 1)] = '/';
    scratch->length = start + (__u64)size;
    return 1;
}

enum { CLIMB_GOES_ON, CLIMB_AT_ROOT, CLIMB_OUTSIDE };

/* Goes up some levels, and keeps the names of the highest. */
__noinline int climb(__u64 root_id)
{
    struct scratch *scratch = array_item(&scratches, 0);

    for (__u32 i = 0; scratch && i < CLIMB_LEVELS; i++) {
        struct cgroup *cgroup = (struct cgroup *)scratch->ancestor;

        if (!cgroup)
            return CLIMB_OUTSIDE;
        if (BPF_CORE_READ(cgroup, kn, id) == root_id)
            return CLIMB_AT_ROOT;
        scratch->names[scratch->depth++ % NAMED_LEVELS] = BPF_CORE_READ(cgroup, kn, name);
        scratch->ancestor = (__u64)BPF_CORE_READ(cgroup, self.parent, cgroup);
    }
    return CLIMB_GOES_ON;
}

/* Writes the path of the CPU's cgroup to the scratch area, and returns whether that is all of it. It is empty
 * for one that is not below the root, as when the daemon sees only a container's part of the tree. Taking the
 * path now, and not from the file system later, is what lets a job that lasts a millisecond have its name. */
__noinline int write_path(void)
{
    const struct cpu_state *state = this_cpu();
    struct scratch *scratch = array_item(&scratches, 0);
    int progress = CLIMB_GOES_ON;
    __u32 level = 0;

    if (!state || !scratch)
        return 0;
    scratch->path[0] = '\0';
    scratch->ancestor = state->cgroup_address;
    scratch->depth = 0;
    scratch->length = 0;
    /* A cgroup that the running task was moved out of may have been freed since. */
    struct cgroup *cgroup = (struct cgroup *)state->cgroup_address;
    if (BPF_CORE_READ(cgroup, kn, id) != state->cgroup_id)
        return 0;
    for (__u32 i = 0; i < CLIMB_LEVELS && progress == CLIMB_GOES_ON; i++)
        progress = climb(state->root_id);
    if (progress != CLIMB_AT_ROOT)
        return progress == CLIMB_OUTSIDE;
    const __u32 depth = scratch->depth;
    while (level < NAMED_LEVELS && level < depth && append_name(depth - 1 - level))
        level++;
    if (scratch->length == 0)
        scratch->path[0] = '\0';
    return level == depth;
}

static __always_inline bool read_counter(__u32 cpu, __u32 index, struct bpf_perf_event_value *ret)
{
    if (!needs_clocks)
        return bpf_perf_event_read_value(&events, cpu * FDS_PER_CPU + index, ret, sizeof(*ret)) == 0;
    const __u64 count = bpf_perf_event_read(&events, cpu * FDS_PER_CPU + index);
    *ret = (struct bpf_perf_event_value){ count, count, count };
    return count < (__u64)-MAX_ERRNO;
}

/* Reading slots brings every top-down field up to date, and clears the register (intel_update_topdown_event).
 * The helper would do all that again for each field, with the whole PMU stopped. */
__noinline int find_count(__u32 cpu, __u32 index)
{
    struct cpu_state *state = array_item(&cpus, cpu);
    struct scratch *scratch = array_item(&scratches, 0);
    struct bpf_event_entry *entry = NULL;
    struct bpf_perf_event_value value;
    __u64 count = 0;

    if (!state || !scratch)
        return 0;
    __u64 *address = &state->count_addresses[below(index, CGROUP_MAX_FDS)];
    if (*address != COUNT_WANTED)
        return 0;
    *address = 0;
    if (!bpf_core_field_exists(struct bpf_array, ptrs) ||
        !bpf_core_field_exists(struct bpf_event_entry, event))
        return 0;
    /* Passing through memory makes a number of the map's address. */
    scratch->events_address = (__u64)&events;
    void **entries = (void **)(scratch->events_address + bpf_core_field_offset(struct bpf_array, ptrs));
    bpf_probe_read_kernel(&entry, sizeof(void *), entries + ((__u64)cpu * FDS_PER_CPU + index));
    const __u64 found = (__u64)BPF_CORE_READ(entry, event) + bpf_core_field_offset(struct perf_event, count);
    if (read_counter(cpu, index, &value) &&
        bpf_probe_read_kernel(&count, sizeof(count), (void *)found) == 0 && count == value.counter)
        *address = found;
    return 0;
}

/* Takes the group's times. Returns false if it has been off all along. */
static __always_inline bool note_time_on(struct scratch *scratch, struct cpu_group *group,
                                         const struct bpf_perf_event_value *value)
{
    const __u64 on_ns = value->running - group->running_ns, due_ns = value->enabled - group->enabled_ns;
    const __u64 skew_ns = group->rotates ? READ_SKEW_NS : STEADY_SKEW_NS, ns = scratch->interval.ns;

    group->enabled_ns = value->enabled;
    group->running_ns = value->running;
    scratch->enabled_ns += due_ns;
    scratch->group_seen.ns = due_ns + skew_ns < ns ? on_ns : due_ns - on_ns < ns ? ns - (due_ns - on_ns) : 0;
    return on_ns > 0;
}

/* Adds what an event has counted since the last reading to the interval. Returns 0 if it cannot be read, or
 * if it is the first of its group, and that has been off all along. */
__noinline int read_event(__u32 cpu, __u32 group_index, __u32 event)
{
    struct cpu_state *state = array_item(&cpus, cpu);
    struct scratch *scratch = array_item(&scratches, 0);
    struct bpf_perf_event_value value;

    if (!state || !scratch)
        return 0;
    struct cpu_group *group = &state->groups[below(group_index, CGROUP_MAX_GROUPS)];
    const bool is_first = event == group->first_event;
    if (needs_clocks && is_first &&
        !(read_counter(cpu, CGROUP_MAX_FDS + group_index, &value) && note_time_on(scratch, group, &value)))
        return 0;
    const __u64 address = is_first ? 0 : state->count_addresses[below(event, CGROUP_MAX_FDS)];
    if (address ? bpf_probe_read_kernel(&value.counter, sizeof(value.counter), (void *)address) < 0
                : !read_counter(cpu, event, &value) ||
                      (!needs_clocks && is_first && !note_time_on(scratch, group, &value)))
        return 0;
    __u64 *before = &state->counts[below(event, CGROUP_MAX_FDS)];
    const __u64 count = value.counter - *before, index = state->indices[below(event, CGROUP_MAX_FDS)];
    *before = value.counter;
    scratch->interval.events[below(index, CGROUP_MAX_EVENTS)].count += count;
    if (index == CGROUP_INSTRUCTIONS)
        scratch->group_seen.instructions = count;
    if (index == CGROUP_CYCLES)
        scratch->group_seen.cycles = count;
    return 1;
}

__noinline int read_group(__u32 cpu, __u32 group_index)
{
    const struct cpu_state *state = array_item(&cpus, cpu);
    struct scratch *scratch = array_item(&scratches, 0);

    if (!state || !scratch)
        return 0;
    const struct cpu_group *group = &state->groups[below(group_index, CGROUP_MAX_GROUPS)];
    const __u32 first = group->first_event, n_events = group->n_events;
    scratch->group_seen = (struct seen_part){ 0 };
    for (__u32 i = 0; i < CGROUP_MAX_EVENTS && i < n_events; i++) {
        if (!read_event(cpu, group_index, first + i))
            return 0;
    }
    const struct seen_part part = scratch->group_seen;
    for (__u32 i = 0; i < CGROUP_MAX_EVENTS && i < n_events; i++) {
        const __u64 index = state->indices[below(first + i, CGROUP_MAX_FDS)];
        struct seen_part *seen = &scratch->seen[below(index, CGROUP_MAX_EVENTS)];

        seen->ns += part.ns;
        seen->instructions += part.instructions;
        seen->cycles += part.cycles;
    }
    return 0;
}

/* What an anchor counted while an event was off: measured, where the event's group has the anchor too. */
static __always_inline __u64 missed_part(__u64 whole, __u64 seen, __u64 missed_ns, __u64 ns)
{
    if (seen > 0)
        return whole > seen ? whole - seen : 0;
    return (whole * ((missed_ns << SHARE_BITS) / ns)) >> SHARE_BITS;
}

__noinline int note_what_was_missed(__u32 index)
{
    struct scratch *scratch = array_item(&scratches, 0);

    if (!scratch)
        return 0;
    struct cgroup_tally *interval = &scratch->interval;
    struct cgroup_event_tally *event = &interval->events[below(index, CGROUP_MAX_EVENTS)];
    const struct seen_part *seen = &scratch->seen[below(index, CGROUP_MAX_EVENTS)];
    const __u64 ns = interval->ns;

    /* Two groups that have the event were on at once. */
    if (seen->ns > ns + ns / 4)
        event->count = (event->count * ((ns << SHARE_BITS) / seen->ns)) >> SHARE_BITS;
    if (seen->ns >= ns)
        return 0;
    event->missed_ns = ns - seen->ns;
    event->missed_instructions =
        missed_part(interval->events[CGROUP_INSTRUCTIONS].count, seen->instructions, event->missed_ns, ns);
    event->missed_cycles =
        missed_part(interval->events[CGROUP_CYCLES].count, seen->cycles, event->missed_ns, ns);
    return 0;
}

/* Most events have been on all along, or off. */
__noinline int note_all_that_was_missed(__u32 n_events)
{
    struct scratch *scratch = array_item(&scratches, 0);

    if (!scratch)
        return 0;
    struct cgroup_event_tally *tallied = scratch->interval.events;
    const __u64 ns = scratch->interval.ns, instructions = tallied[CGROUP_INSTRUCTIONS].count,
                cycles = tallied[CGROUP_CYCLES].count;
    for (__u32 i = 0; i < CGROUP_MAX_EVENTS && i < n_events; i++) {
        if (scratch->seen[i].ns == 0) {
            tallied[i].missed_ns = ns;
            tallied[i].missed_instructions = instructions;
            tallied[i].missed_cycles = cycles;
        } else if (scratch->seen[i].ns != ns) {
            note_what_was_missed(i);
        }
    }
    return 0;
}

/* Writes what has happened since the last call to the scratch area. */
__noinline int end_interval(void)
{
    const __u32 cpu = bpf_get_smp_processor_id();
    struct cpu_state *state = array_item(&cpus, cpu);
    struct scratch *scratch = array_item(&scratches, 0);

    if (!state || !scratch)
        return 0;
    for (__u32 i = 0; i < CGROUP_MAX_EVENTS && i < state->n_tallied; i++) {
        scratch->interval.events[i] = (struct cgroup_event_tally){ 0 };
        scratch->seen[i] = (struct seen_part){ 0 };
    }
    const __u64 now_ns = bpf_ktime_get_ns();
    scratch->interval.ns = now_ns - state->clock_ns;
    scratch->enabled_ns = 0;
    state->clock_ns = now_ns;
    for (__u32 i = 0; i < CGROUP_MAX_GROUPS && i < state->n_groups; i++)
        read_group(cpu, i);
    /* Hotplug has killed the events, and their clocks with them, or a trial has taken their place. */
    scratch->uncounted =
        state->uncounted | (state->n_groups > 0 && scratch->enabled_ns == 0 ? CGROUP_ALL_EVENTS : 0);
    note_all_that_was_missed(state->n_tallied);
    return 0;
}

/* Adds to a tally that other CPUs add to as well. */
static __always_inline void add(__u64 *sum, __u64 amount)
{
    if (amount > 0)
        __sync_fetch_and_add(sum, amount);
}

/* Makes the cgroup's first entries of this epoch. Returns false if there is no room. */
static __always_inline bool start_tally(struct scratch *scratch, const struct tally_key *key)
{
    struct tally_key path_key = { .cgroup_id = key->cgroup_id, .epoch = key->epoch };

    if (!bpf_map_lookup_elem(&paths, &path_key)) {
        scratch->path[__builtin_offsetof(struct cgroup_path, is_cut)] = (char)!write_path();
        /* Another CPU may be first, which is as good. */
        bpf_map_update_elem(&paths, &path_key, scratch->path, BPF_NOEXIST);
        if (!bpf_map_lookup_elem(&paths, &path_key))
            return false;
    }
    return bpf_map_update_elem(&tallies, key, &scratch->interval, BPF_NOEXIST) == 0;
}

/* Gives the interval to the CPU's cgroup. */
__noinline int tally_interval(void)
{
    const struct cpu_state *state = this_cpu();
    struct scratch *scratch = array_item(&scratches, 0);

    /* The root holds the idle tasks and the kernel's threads. No pattern matches it. */
    if (!state || !scratch || state->cgroup_id == state->root_id || scratch->interval.ns == 0)
        return 0;

    struct cgroup_tally *interval = &scratch->interval;
    interval->first_ns = state->clock_ns - interval->ns;
    interval->last_ns = state->clock_ns;
    interval->last_cpu = bpf_get_smp_processor_id();
    struct tally_key key = { .cgroup_id = state->cgroup_id,
                             .epoch = state->epoch,
                             .core_type = state->core_type,
                             .uncounted = scratch->uncounted };
    struct cgroup_tally *tally = bpf_map_lookup_elem(&tallies, &key);
    if (!tally) {
        if (start_tally(scratch, &key))
            return 0;
        tally = bpf_map_lookup_elem(&tallies, &key);
    }
    if (!tally) {
        struct host_state *whole = array_item(&host, 0);
        if (whole)
            add(&whole->lost_ns, interval->ns);
        return 0;
    }
    add(&tally->ns, interval->ns);
    if (interval->first_ns < tally->first_ns)
        tally->first_ns = interval->first_ns;
    tally->last_ns = interval->last_ns;
    tally->last_cpu = interval->last_cpu;
    for (__u32 i = 0; i < CGROUP_MAX_EVENTS && i < state->n_tallied; i++) {
        add(&tally->events[i].count, interval->events[i].count);
        if (interval->events[i].missed_ns == 0)
            continue;
        __sync_fetch_and_add(&tally->events[i].missed_ns, interval->events[i].missed_ns);
        __sync_fetch_and_add(&tally->events[i].missed_instructions, interval->events[i].missed_instructions);
        __sync_fetch_and_add(&tally->events[i].missed_cycles, interval->events[i].missed_cycles);
    }
    return 0;
}

static __always_inline __u64 *move_time(__u64 cgroup_id)
{
    struct host_state *whole = array_item(&host, 0);

    return whole ? &whole->moved_ns[below(cgroup_id % N_MOVE_TIMES, N_MOVE_TIMES)] : NULL;
}

enum { N_SUMS = __builtin_offsetof(struct cgroup_tally, first_ns) / sizeof(__u64) };

/* Takes out of the interval the share that has passed since a task was last moved into the cgroup. */
__noinline int split_at_move(__u64 cgroup_id)
{
    const __u64 *moved_ns = move_time(cgroup_id);
    struct scratch *scratch = array_item(&scratches, 0);

    if (!moved_ns || !scratch)
        return 0;
    const __u64 then_ns = *moved_ns;
    __u64 since_ns = bpf_ktime_get_ns() - then_ns, share = 0;
    if (since_ns < scratch->interval.ns)
        share = (since_ns << SHARE_BITS) / scratch->interval.ns;

    __u64 *before = (__u64 *)&scratch->interval, *after = (__u64 *)&scratch->after_move;
    for (__u32 i = 0; i < N_SUMS; i++) {
        after[i] = (before[i] * share) >> SHARE_BITS;
        before[i] -= after[i];
    }
    return 0;
}

__noinline int go_on_after_move(void)
{
    struct scratch *scratch = array_item(&scratches, 0);

    /* The compiler would make a call of memcpy() of it, which BPF lacks. */
    for (__u32 i = 0; scratch && i < N_SUMS; i++)
        ((volatile __u64 *)&scratch->interval)[i] = ((__u64 *)&scratch->after_move)[i];
    return 0;
}

/* Ends the interval and tallies it. `current_id` is the cgroup of the task that is running. */
static __always_inline void account(struct cpu_state *state, __u64 current_id)
{
    end_interval();
    if (current_id != state->cgroup_id) {
        split_at_move(current_id);
        tally_interval();
        go_on_after_move();
        state->cgroup_id = current_id;
        state->cgroup_address = (__u64)current_cgroup();
    }
    tally_interval();
}

SEC("tp_btf/sched_switch")
int pmustatd_switch(__u64 *arguments)
{
    const struct task_struct *previous = (void *)arguments[1], *next = (void *)arguments[2];
    const struct cgroup *next_cgroup = next->cgroups->dfl_cgrp;
    __u64 previous_id = previous->cgroups->dfl_cgrp->kn->id, next_id = next_cgroup->kn->id;
    struct cpu_state *state = this_cpu();

    if (!state || !state->active || (previous_id == state->cgroup_id && next_id == state->cgroup_id))
        return 0;
    account(state, previous_id);
    state->cgroup_id = next_id;
    state->cgroup_address = (__u64)next_cgroup;
    return 0;
}

/* A running task can change cgroups with no switch, and launchers move themselves in just that way. Without
 * this, a new job would be charged for all that ran before it, up to a second of another cgroup's work. */
SEC("tp_btf/cgroup_attach_task")
int pmustatd_move(__u64 *arguments)
{
    const struct cgroup *destination = (void *)arguments[0];
    __u64 *moved_ns = move_time(destination->kn->id);
    struct cpu_state *state = this_cpu();
    __u64 current_id = bpf_get_current_cgroup_id();

    if (moved_ns)
        *moved_ns = bpf_ktime_get_ns();
    if (state && state->active && current_id != state->cgroup_id)
        account(state, current_id);
    return 0;
}

/* Attached to nothing: the daemon runs it with BPF_PROG_TEST_RUN, which tp_btf programs do not offer. */
SEC("raw_tp")
int pmustatd_flush(__u64 *arguments)
{
    struct cpu_state *state = this_cpu();
    __u64 command = arguments[0], current_id = bpf_get_current_cgroup_id();

    if (!state)
        return 0;
    if (command == COMMAND_START) {
        for (__u32 i = 0; i < CGROUP_MAX_FDS; i++)
            find_count(bpf_get_smp_processor_id(), i);
        end_interval();
        state->cgroup_id = current_id;
        state->cgroup_address = (__u64)current_cgroup();
        state->active = true;
    } else if (state->active) {
        account(state, current_id);
        state->active = command != COMMAND_STOP;
    }
    state->epoch = (__u32)arguments[1];
    return 0;
}
