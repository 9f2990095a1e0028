#include "verify_measure.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "pmustatd/base/units.h"
#include "pmustatd/count/monitor.h"
#include "pmustatd/host/kernel.h"

/* A batch is long beside a look at the clock, and short beside a slice. */
enum { ITERATIONS_PER_BATCH = 20000, SLICE_MS = 10 };

/* How long a group that has not run yet may keep us waiting. */
#define READY_TIMEOUT_NS (5 * NS_PER_SEC)

struct reading {
    enum reason reason;
    double counted, others; /* the loop's own precision or category, and the rest of the family */
    uint64_t wall_ns, thread_ns;
    struct raw_count raw[GROUP_MAX_EVENTS];
    size_t n_raw;
};

static const char *preset_of(const struct verify_loop *loop)
{
    return loop->category ? "topdown" : loop->precision ? "flops" : "ipc";
}

static int move_to(int cpu, struct error *err)
{
    cpu_set_t set[CPULIST_MAX / CPU_SETSIZE] = { 0 };

    CPU_SET_S((size_t)cpu, sizeof(set), set);
    if (sched_setaffinity(0, sizeof(set), set) < 0) {
        int cause = errno;
        return error_set(err, -cause, "cannot run on CPU %d: %s", cpu, strerror(cause));
    }
    return 0;
}

static int start_monitor(const struct verify_loop *loop, int cpu, struct monitor **ret, struct error *err)
{
    struct config *config = NULL;
    char text[128];

    (void)snprintf(text, sizeof(text), "cpus: \"%d\"\nslice: %dms\nyield: false\npresets: [ipc, %s]\n", cpu,
                   SLICE_MS, preset_of(loop));
    int r = config_parse(text, strlen(text), "verify", &config, err);
    if (r == 0 && (r = monitor_new(config, ret, err)) == 0)
        monitor_wait(*ret, READY_TIMEOUT_NS);
    return r;
}

/* Returns the number of iterations. */
static uint64_t spin(struct monitor *monitor, const struct verify_loop *loop, uint64_t duration_ns)
{
    uint64_t n_iterations = 0, now_ns = kernel_now_ns();

    for (uint64_t end_ns = now_ns + duration_ns; now_ns < end_ns; now_ns = kernel_now_ns()) {
        if (now_ns >= monitor_deadline_ns(monitor))
            monitor_tick(monitor);
        loop->run(ITERATIONS_PER_BATCH);
        n_iterations += ITERATIONS_PER_BATCH;
    }
    return n_iterations;
}

static void add_sample(const struct sample *sample, const struct verify_loop *loop, struct reading *reading)
{
    const char *wanted = loop->category ? loop->category : loop->precision;
    const char *part = labels_get(sample->labels, loop->category ? "category" : "precision");

    if (!wanted || !part || strcmp(part, wanted) == 0 || strcmp(part, "mixed") == 0)
        reading->counted += sample->value;
    else if (strcmp(part, "smt_contention") != 0) /* the sibling's slots say nothing of the loop */
        reading->others += sample->value;
}

static void add_samples(const struct snapshot *snapshot, const struct verify_loop *loop,
                        struct reading *reading)
{
    const char *name = loop->category    ? "pmu_topdown_slots_total"
                       : loop->precision ? "pmu_flops_total"
                                         : "pmu_instructions_total";

    FOREACH(family, snapshot->families, snapshot->n_families) {
        for (size_t i = 0; strcmp(family->family->name, name) == 0 && i < family->n_samples; i++)
            add_sample(&family->samples[i], loop, reading);
    }
}

static void compare(const struct verify_loop *loop, uint64_t n_iterations, const struct reading *before,
                    const struct reading *after, struct verify_result *result)
{
    const double counted = after->counted - before->counted, others = after->others - before->others;

    if (loop->category) {
        result->expected = loop->least_share;
        result->measured = counted > 0 ? counted / (counted + others) : 0;
    } else {
        result->expected = (double)n_iterations * (loop->precision ? loop->flops : loop->instructions);
        result->measured = counted;
        result->misfiled = others;
    }
    result->lost_share =
        1 - (double)(after->thread_ns - before->thread_ns) / (double)(after->wall_ns - before->wall_ns);
}

/* Also copies the snapshot's texts to `result`. */
static int take_reading(struct monitor *monitor, const struct verify_loop *loop, struct reading *ret,
                        struct verify_result *result, struct error *err)
{
    const struct snapshot *snapshot = monitor_snapshot(monitor);
    struct timespec thread = { 0 };

    if (!snapshot)
        return error_oom(err);
    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &thread);
    *ret = (struct reading){ .reason = REASON_STARTING,
                             .wall_ns = kernel_now_ns(),
                             .thread_ns = (uint64_t)thread.tv_sec * NS_PER_SEC + (uint64_t)thread.tv_nsec };
    add_samples(snapshot, loop, ret);
    ret->n_raw = monitor_raw_counts(monitor, sched_getcpu(), ret->raw, ARRAY_LEN(ret->raw));

    for (size_t i = 0; i < snapshot->n_metrics; i++) {
        if (strcmp(snapshot->metrics[i].name, preset_of(loop)) == 0) {
            ret->reason = snapshot->metrics[i].reason;
            (void)snprintf(result->detail, sizeof(result->detail), "%s", snapshot->metrics[i].detail);
        }
    }
    const char *microarchitecture = labels_get(snapshot->cpu_info, "microarchitecture");
    (void)snprintf(result->microarchitecture, sizeof(result->microarchitecture), "%s",
                   microarchitecture ? microarchitecture : "unknown");
    return 0;
}

/* Of an event that was opened anew in between, it gives all. */
static json_t *describe_counts(const struct reading *before, const struct reading *after)
{
    json_t *array = json_array();

    for (size_t i = 0; i < after->n_raw; i++) {
        const struct raw_count *end = &after->raw[i];
        const bool is_same = i < before->n_raw && before->raw[i].config == end->config &&
                             before->raw[i].enabled_ns <= end->enabled_ns;
        const struct raw_count start = is_same ? before->raw[i] : (struct raw_count){ 0 };

        json_t *item =
            json_pack("{s:s, s:o, s:I, s:I, s:I}", "event", end->event, "config",
                      json_sprintf("%#" PRIx64, end->config), "value", (json_int_t)(end->value - start.value),
                      "enabled_ns", (json_int_t)(end->enabled_ns - start.enabled_ns), "running_ns",
                      (json_int_t)(end->running_ns - start.running_ns));
        if (json_array_append_new(array, item) < 0)
            json_decref(TAKE_PTR(array));
    }
    return array;
}

int verify_measure(const struct verify_loop *loop, int cpu, uint64_t duration_ns, struct verify_result *ret,
                   struct error *err)
{
    /* A monitor of its own for each loop, or the last loop's counts would inform this one's estimates. */
    CLEANUP(monitor_freep) struct monitor *monitor = NULL;
    struct verify_result result = { 0 };
    struct reading before, after;

    int r = move_to(cpu, err);
    if (r >= 0)
        r = start_monitor(loop, cpu, &monitor, err);
    if (r >= 0)
        r = take_reading(monitor, loop, &before, &result, err);
    if (r < 0)
        return r;

    /* The first measurements saw an idle CPU. Let each group see the loop before anything is compared. */
    uint64_t give_up_ns = kernel_now_ns() + READY_TIMEOUT_NS;
    for (bool warm = before.reason > REASON_STARTING; !warm;) {
        (void)spin(monitor, loop, duration_ns / 2);
        r = take_reading(monitor, loop, &before, &result, err);
        if (r < 0)
            return r;
        warm = before.reason != REASON_STARTING || before.wall_ns >= give_up_ns;
    }

    result.reason = before.reason;
    if (result.reason == REASON_OK) {
        uint64_t n_iterations = spin(monitor, loop, duration_ns);
        r = take_reading(monitor, loop, &after, &result, err);
        if (r < 0)
            return r;
        result.reason = after.reason;
        compare(loop, n_iterations, &before, &after, &result);
    }
    result.counts = before.reason == REASON_OK ? describe_counts(&before, &after)
                                               : describe_counts(&(struct reading){ 0 }, &before);
    *ret = result;
    return 0;
}
