#include "second_opinion.h"

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/host/busy_time.h"
#include "pmustatd/host/kernel_cpu.h"

/* The scheduler's times come in steps of 10 ms. */
#define MIN_MARK_AGE_NS (200 * NS_PER_MSEC)
/* A host's idle CPUs may be quiet for ever, and its counters seldom stop behind the kernel's back. */
#define GUEST_INTERVAL_NS NS_PER_SEC
#define HOST_INTERVAL_NS (10 * NS_PER_SEC)
#define BUSY_SHARE 0.5

void second_opinion_init(struct second_opinion *opinion)
{
    const bool is_guest = kernel_cpu_is_guest();

    *opinion = (struct second_opinion){ is_guest,
                                        .arithmetic = is_guest ? ARITHMETIC_IS_UNTRIED : ARITHMETIC_COUNTS };
}

void second_opinion_release(struct second_opinion *opinion)
{
    free(TAKE_PTR(opinion->text));
}

int second_opinion_prepare(struct second_opinion *opinion, struct counting *counting)
{
    const size_t size = (cpulist_size(&counting->topology.online) + 2) * BUSY_TIME_BYTES_PER_CPU;

    for (size_t i = 0; i < counting->binding->n_core_types; i++)
        counting->columns[i].arithmetic = &opinion->arithmetic;
    if (size <= opinion->size)
        return 0;
    char *grown = realloc(opinion->text, size);
    if (!grown)
        return -ENOMEM;
    opinion->text = grown;
    opinion->size = size;
    return 0;
}

static struct group_set *set_of_cpu(struct counting *counting, int cpu)
{
    FOREACH(set, counting->sets, counting->selection.n_cpus) {
        if (set->source->cpu == cpu)
            return set;
    }
    return NULL;
}

struct idleness_question {
    struct counting *counting;
    double seconds; /* since the marks */
    bool has_new_mark;
};

/* A reading that is not quiet takes the CPU's mark away, so one that has it has been quiet throughout. */
static void judge_cpu(int cpu, double busy_seconds, void *context)
{
    struct idleness_question *question = context;
    const struct group_set *set = set_of_cpu(question->counting, cpu);
    struct trust *trust = set ? &set->row->trust : NULL;

    if (!trust || !trust->is_quiet)
        return;
    trust->is_busy = trust->has_busy_mark && busy_seconds - trust->busy_mark > BUSY_SHARE * question->seconds;
    question->has_new_mark |= !trust->has_busy_mark;
    trust->has_busy_mark = true;
    trust->busy_mark = busy_seconds;
}

void second_opinion_on_idleness(struct second_opinion *opinion, struct counting *counting, uint64_t now_ns)
{
    struct idleness_question question = { counting, .seconds = ns_to_seconds(now_ns - opinion->marked_ns) };
    const bool was_hurried = opinion->due_ns == opinion->marked_ns + MIN_MARK_AGE_NS;
    bool any_is_quiet = false;

    if (now_ns < opinion->due_ns)
        return;
    FOREACH(set, counting->sets, counting->selection.n_cpus)
        any_is_quiet |= set->row->trust.is_quiet;
    if (!any_is_quiet)
        return;
    (void)busy_time_read(opinion->text, opinion->size, judge_cpu, &question);
    opinion->marked_ns = now_ns;
    opinion->due_ns = now_ns + (question.has_new_mark && !was_hurried ? MIN_MARK_AGE_NS
                                : opinion->is_guest                   ? GUEST_INTERVAL_NS
                                                                      : HOST_INTERVAL_NS);
}

/* Whether the event ran on this thread's CPU throughout the arithmetic, and read 0. */
static bool is_blind(const struct event_attr *attr, int cpu)
{
    struct group_reading reading;

    const int fd = kernel_event_open(attr, cpu, -1);
    if (fd < 0)
        return false;
    const bool is_on = kernel_group_enable(fd) == 0 && kernel_cpu_current() == cpu;
    kernel_cpu_do_arithmetic();
    const bool saw_it = is_on && kernel_cpu_current() == cpu && kernel_group_read(fd, &reading) == 0 &&
                        reading.running_ns == reading.enabled_ns;
    kernel_event_close(fd);
    return saw_it && reading.values[0] == 0;
}

/* Where the trial cannot be made, the counts get the benefit of the doubt. */
static bool are_all_blind(struct counting *counting, const struct scope *scope, const struct metric *flops,
                          int cpu)
{
    struct group_set *set = set_of_cpu(counting, cpu);
    bool are_blind = true;

    if (set)
        set_step_aside(set);
    FOREACH(counter, flops->counters.items, flops->counters.n)
        are_blind = are_blind && is_blind(&scope->counters[*counter].event.attr, cpu);
    if (set)
        set_step_back(set);
    return are_blind;
}

void second_opinion_on_arithmetic(struct second_opinion *opinion, struct counting *counting)
{
    enum { N_ATTEMPTS = 3 }; /* we may be moved to another CPU in the middle of one */
    const struct scope *scope = counting->binding->scopes;
    bool are_seen = true;

    if (opinion->arithmetic != ARITHMETIC_IS_UNTRIED)
        return;
    const struct metric *flops = scope_find_metric(scope, FROM_PRESET, "flops");
    if (!flops || flops->reason != REASON_OK)
        return;
    for (int i = 0; i < N_ATTEMPTS && are_seen; i++) {
        const int cpu = kernel_cpu_current();

        /* The scheduler may put us on a nohz_full CPU, and the unit forbids us to move. So the trial waits.
         */
        if (cpulist_has(&counting->topology.isolated, cpu) && !set_of_cpu(counting, cpu))
            return;
        are_seen = !are_all_blind(counting, scope, flops, cpu);
    }
    opinion->arithmetic = are_seen ? ARITHMETIC_COUNTS : ARITHMETIC_IS_FILTERED;
    if (opinion->arithmetic == ARITHMETIC_IS_FILTERED)
        log_warn("FLOPS are withheld as implausible: known arithmetic counted 0 on each of their %zu events, "
                 "so the "
                 "hypervisor filters those",
                 flops->counters.n);
}
