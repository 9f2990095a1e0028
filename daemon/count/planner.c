#include "planner.h"

#include <string.h>
#include <sys/param.h>

#include "findings.h"
#include "pmustatd/base/hash.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "trial.h"

#define MIN_BACKOFF_NS (2 * NS_PER_SEC)
#define MAX_SQUEEZED_BACKOFF_NS (4 * NS_PER_SEC)
/* The NMI watchdog holds its counter for ever, so looking has to become cheap. */
#define MAX_BACKOFF_NS (64 * NS_PER_SEC)

/* Other programs come and go, and so do the kinds of CPU that they make. */
enum { MAX_UNUSED_KINDS = 8, NOBODY = -1 };

struct cpu_kind {
    struct cpu_kind *next; /* the younger one */
    unsigned number;       /* for the log */
    uint64_t family;       /* see family_of() */
    struct findings findings;
    struct plan *plan; /* NULL until there is one for this binding */
    int tried_on;      /* the CPU that is making it, or NOBODY */
    bool is_used;
};

struct planned_cpu {
    struct cpu_kind *kind;
    bool is_searching;
    struct cpu_kind *candidate; /* being tried in that search; NULL when all have been */
    size_t step;                /* within it */
    struct trial trial;
    uint64_t due_ns, backoff_ns; /* of the next attempt to do better */
    size_t n_probes;             /* of its plan's blocked groups */
    uint64_t blocked_id;         /* stands for those groups */
    bool is_squeezed;            /* it came by its plan because a group had starved */
};

struct planner {
    struct cpu_kind *kinds;
    unsigned n_kinds_made;
    struct planned_cpu *cpus; /* by number */
    size_t n_cpus;
    size_t n_waiting, max_waiting; /* trials */
    /* Opening the host's first hardware event and closing its last interrupts every CPU, isolated ones too.
     * So one is held open between trials. */
    int held_fd;
};

/* One call of planner_tend(). */
struct attempt {
    struct planner *planner;
    struct planned_cpu *cpu;
    struct group_set *set;
    uint64_t end_ns;
    enum progress progress;
    bool has_tried;
};

struct planner *planner_new(void)
{
    struct planner *planner = calloc(1, sizeof(*planner));

    if (planner)
        planner->held_fd = -1;
    return planner;
}

static void drop_kinds(struct planner *planner, size_t n_unused_to_keep)
{
    for (struct cpu_kind **link = &planner->kinds, *kind; (kind = *link);) {
        if (kind->is_used || (n_unused_to_keep > 0 && n_unused_to_keep--)) {
            kind->is_used = false;
            link = &kind->next;
            continue;
        }
        *link = kind->next;
        findings_release(&kind->findings);
        free(kind->plan);
        free(kind);
    }
}

static void let_go(struct planner *planner)
{
    if (planner->held_fd >= 0)
        kernel_event_close(take_fd(&planner->held_fd));
}

static void cancel(struct planner *planner, size_t number)
{
    struct planned_cpu *cpu = &planner->cpus[number];

    planner->n_waiting -= cpu->trial.set != NULL;
    trial_cancel(&cpu->trial);
    cpu->is_searching = false;
    if (cpu->kind && cpu->kind->tried_on == (int)number)
        cpu->kind->tried_on = NOBODY;
}

void planner_cancel(struct planner *planner, const struct group_set *set)
{
    if (set->source->cpu >= 0)
        cancel(planner, (size_t)set->source->cpu);
}

void planner_stop(struct planner *planner)
{
    for (size_t i = 0; i < planner->n_cpus; i++)
        cancel(planner, i);
    let_go(planner);
}

void planner_free(struct planner *planner)
{
    if (!planner)
        return;
    planner_stop(planner);
    drop_kinds(planner, 0);
    free(planner->cpus);
    free(planner);
}

int planner_prepare(struct planner *planner, const struct counting *counting)
{
    size_t n_cpus = 0;

    CPULIST_FOREACH(cpu, &counting->topology.online)
        n_cpus = (size_t)cpu + 1;
    if (n_cpus <= planner->n_cpus)
        return 0;
    struct planned_cpu *grown = reallocarray(planner->cpus, n_cpus, sizeof(*grown));
    if (!grown)
        return -ENOMEM;
    memset(grown + planner->n_cpus, 0, (n_cpus - planner->n_cpus) * sizeof(*grown));
    planner->cpus = grown;
    planner->n_cpus = n_cpus;
    return 0;
}

static void mark_used_kinds(struct planner *planner)
{
    FOREACH(cpu, planner->cpus, planner->n_cpus) {
        if (cpu->kind)
            cpu->kind->is_used = true;
    }
}

void planner_rebind(struct planner *planner, const struct counting *counting)
{
    const uint64_t n_fds = counting->selection.n_fds + SPARE_FDS;

    mark_used_kinds(planner);
    drop_kinds(planner, 0);
    for (struct cpu_kind *kind = planner->kinds; kind; kind = kind->next) {
        free(TAKE_PTR(kind->plan));
        findings_expire(&kind->findings);
    }
    planner->max_waiting =
        1 + (counting->fd_limit > n_fds ? (counting->fd_limit - n_fds) / BATCH_MAX_EVENTS : 0);
}

void planner_rest(struct planner *planner, const struct counting *counting)
{
    size_t n_kinds = 0;

    let_go(planner);
    for (const struct cpu_kind *kind = planner->kinds; kind; kind = kind->next)
        n_kinds++;
    if (n_kinds <= MAX_UNUSED_KINDS)
        return;
    mark_used_kinds(planner);
    /* A CPU whose trials have failed still counts by the plan of its former kind. */
    for (struct cpu_kind *kind = planner->kinds; kind; kind = kind->next) {
        for (size_t i = 0; i < counting->n_sets && !kind->is_used; i++)
            kind->is_used = kind->plan && counting->sets[i].row->plan == kind->plan;
    }
    drop_kinds(planner, MAX_UNUSED_KINDS);
}

/* Only CPUs that have this in common can be of one kind. */
static uint64_t family_of(const struct group_set *set)
{
    return scope_id(set->source->scope) + set_n_pinned(set);
}

static struct cpu_kind *first_kind_from(struct cpu_kind *kind, const struct group_set *set)
{
    while (kind && kind->family != family_of(set))
        kind = kind->next;
    return kind;
}

static struct cpu_kind *add_kind(struct planner *planner, const struct group_set *set)
{
    struct cpu_kind **link = &planner->kinds;

    while (*link)
        link = &(*link)->next;
    if ((*link = calloc(1, sizeof(**link))))
        **link = (struct cpu_kind){ NULL, ++planner->n_kinds_made, family_of(set), .tried_on = NOBODY };
    return *link;
}

static enum reason try_here(struct attempt *attempt, const struct batch *batch, bool at_once)
{
    struct planner *planner = attempt->planner;
    struct trial *trial = &attempt->cpu->trial;
    const struct source *source = attempt->set->source;

    if (trial->failure || attempt->set->dead)
        return REASON_STARTING;
    if (!trial->is_unclaimed && planner->n_waiting >= planner->max_waiting) {
        attempt->progress = PROGRESS_WAITING;
        return REASON_STARTING;
    }
    if (attempt->has_tried && kernel_now_ns() >= attempt->end_ns) {
        attempt->progress = PROGRESS_OUT_OF_TIME;
        return REASON_STARTING;
    }
    if (planner->held_fd < 0 && !attempt->set->anchors && source->scope->anchored)
        planner->held_fd =
            kernel_event_open(&source->scope->counters[source->scope->cycles].event.attr, source->cpu, -1);

    const enum reason answer = trial_ask(trial, attempt->set, batch, at_once);
    attempt->has_tried = true;
    if (trial->set) {
        planner->n_waiting++;
        attempt->progress = PROGRESS_WAITING;
    }
    return answer;
}

/* What fits depends on the reserve too. */
static uint64_t finding_id(const struct batch *batch, const struct scope *scope)
{
    return batch_id(batch, scope) + scope->n_reserved;
}

/* A top-down metric event cannot be tried without slots. */
static bool is_one_event(const struct batch *batch, const struct scope *scope)
{
    return batch->n == 1 || (batch->n == 2 && scope->counters[batch->items[1]].leader == batch->items[0]);
}

static enum reason recall_or_try(const struct batch *batch, void *context)
{
    struct attempt *attempt = context;
    struct findings *findings = &attempt->cpu->kind->findings;
    const struct scope *scope = attempt->set->source->scope;
    const uint64_t id = finding_id(batch, scope);

    enum reason answer = findings_get(findings, id);
    if (answer != REASON_STARTING || (answer = try_here(attempt, batch, false)) == REASON_STARTING)
        return answer;
    const int r =
        findings_add(findings, (struct finding){ id, answer, .is_of_one_event = is_one_event(batch, scope) });
    if (r < 0)
        attempt->cpu->trial.failure = r;
    if (r > 0) /* earlier answers are void, so the packing starts over */
        attempt->progress = PROGRESS_OUT_OF_TIME;
    return r == 0 ? answer : REASON_STARTING;
}

static void log_plan(const struct cpu_kind *kind, const struct source *source)
{
    const struct plan *plan = kind->plan;

    log_debug("%s: made plan %u from %zu findings: %zu events stay on, there are %zu turns, and %zu "
              "groups that did not run will be tried again",
              source->name, kind->number, kind->findings.n, plan->always.n, plan->n_turns, plan->n_blocked);
    for (size_t i = 0; i < source->scope->n_counters; i++) {
        const struct counter *counter = &source->scope->counters[i];

        if (plan->of[i].reason != REASON_OK)
            log_debug("plan %u: %s is left out (%s)", kind->number, counter->name,
                      reason_name(plan->of[i].reason));
        else if (plan->of[i].turn != TURN_ALWAYS)
            log_debug("plan %u: %s is in turn %d", kind->number, counter->name, plan->of[i].turn + 1);
    }
}

static void make_plan(struct attempt *attempt)
{
    struct planned_cpu *cpu = attempt->cpu;
    const struct source *source = attempt->set->source;

    if (cpu->kind->tried_on == NOBODY) {
        cpu->kind->tried_on = source->cpu;
        if (!cpu->trial.waited_ns)
            trial_begin(&cpu->trial, attempt->set);
    }
    if (cpu->kind->tried_on != source->cpu) {
        attempt->progress = PROGRESS_WAITING;
        return;
    }
    const int r = plan_make(source->scope, recall_or_try, attempt, &cpu->kind->plan);
    if (r == 0) {
        cpu->kind->tried_on = NOBODY;
        log_plan(cpu->kind, source);
    } else if (r != -EAGAIN) {
        cpu->trial.failure = r;
    }
}

/* A plan suits a CPU on which the groups that it found blocked are blocked too, and each of its turns runs.
 * Planning there would then ask much the same questions, and get the same answers. The smallest blocked group
 * and the turns go first, since they rule out most plans. */
static enum { SUITS, DOES_NOT_SUIT, NOT_KNOWN_YET } try_candidate(struct attempt *attempt)
{
    struct planned_cpu *cpu = attempt->cpu;
    const struct plan *plan = cpu->candidate->plan;
    const size_t n_turns = plan->n_turns ? plan->n_turns : 1;

    if (cpu->step == 0 && plan->n_blocked == 0)
        cpu->step = 1;
    for (; cpu->step < n_turns + MAX(plan->n_blocked, 1); cpu->step++) {
        const bool is_turn = cpu->step > 0 && cpu->step <= n_turns;
        struct batch batch = is_turn ? plan->always : plan->blocked[cpu->step ? cpu->step - n_turns : 0];

        if (is_turn && plan->n_turns > 0 && !batch_append(&batch, &plan->turns[cpu->step - 1]))
            continue;
        if (batch.n == 0)
            continue;
        const enum reason answer = try_here(attempt, &batch, !is_turn);
        const enum reason found =
            findings_get(&cpu->candidate->findings, finding_id(&batch, attempt->set->source->scope));
        if (answer == REASON_STARTING)
            return NOT_KNOWN_YET;
        if (answer != (found == REASON_STARTING ? REASON_OK : found))
            return DOES_NOT_SUIT;
    }
    return SUITS;
}

static void search(struct attempt *attempt)
{
    struct planned_cpu *cpu = attempt->cpu;
    const struct group_set *set = attempt->set;

    for (; cpu->candidate; cpu->candidate = first_kind_from(cpu->candidate->next, set), cpu->step = 0) {
        /* The CPU that is making it may well have lost the same counters. */
        if (!cpu->candidate->plan && cpu->candidate->tried_on != NOBODY) {
            attempt->progress = PROGRESS_WAITING;
            return;
        }
        const int result = cpu->candidate->plan ? (int)try_candidate(attempt) : DOES_NOT_SUIT;
        if (result == NOT_KNOWN_YET)
            return;
        if (result == SUITS)
            break;
    }
    struct cpu_kind *kind = cpu->candidate ? cpu->candidate : add_kind(attempt->planner, set);
    cpu->trial.failure = kind ? 0 : -ENOMEM;
    cpu->kind = kind ? kind : cpu->kind;
    cpu->is_searching = false;
}

static void back_off(struct planned_cpu *cpu, const struct group_set *set, uint64_t now_ns)
{
    const uint64_t limit_ns = cpu->is_squeezed || plan_lacks_counters(set->row->plan, set->source->scope)
                                  ? MAX_SQUEEZED_BACKOFF_NS
                                  : MAX_BACKOFF_NS;

    cpu->due_ns = now_ns + cpu->backoff_ns;
    cpu->backoff_ns = 2 * cpu->backoff_ns < limit_ns ? 2 * cpu->backoff_ns : limit_ns;
}

/* Tries the smallest blocked group, and then one of the others in turn. REASON_OK if either runs. */
static enum reason probe_blocked(struct attempt *attempt, const struct plan *plan)
{
    struct planned_cpu *cpu = attempt->cpu;

    if (plan->n_blocked <= 1)
        return plan->n_blocked ? try_here(attempt, plan->blocked, true) : REASON_NOT_SCHEDULED;
    for (;;) {
        const size_t index = cpu->n_probes % 2 ? 1 + cpu->n_probes / 2 % (plan->n_blocked - 1) : 0;
        const enum reason answer = try_here(attempt, &plan->blocked[index], true);

        if (answer == REASON_STARTING || answer == REASON_OK || ++cpu->n_probes % 2 == 0)
            return answer;
    }
}

/* Starvation is answered at once, unless the last answer to it did not help. */
static void reconsider(struct attempt *attempt, uint64_t now_ns)
{
    struct planned_cpu *cpu = attempt->cpu;
    struct group_set *set = attempt->set;
    const bool is_starved = set_has_health(set, REASON_NOT_SCHEDULED);

    if (now_ns < cpu->due_ns && (!is_starved || cpu->is_squeezed))
        return;
    if (!is_starved) {
        const enum reason answer = probe_blocked(attempt, set->row->plan);

        if (answer != REASON_STARTING && answer != REASON_OK)
            back_off(cpu, set, now_ns);
        cpu->is_squeezed &= set->row->plan->n_blocked > 0;
        if (answer != REASON_OK)
            return;
    }
    log_debug("%s: looking for another plan than %u, since %s", set->source->name, cpu->kind->number,
              is_starved ? "a group does not run" : "a group that was blocked runs now");
    cpu->is_squeezed = is_starved;
    cpu->backoff_ns = MIN_BACKOFF_NS;
    back_off(cpu, set, now_ns);
    cpu->is_searching = true;
    cpu->candidate = first_kind_from(attempt->planner->kinds, set);
    cpu->step = 0;
    trial_begin(&cpu->trial, set);
}

/* A CPU that has not searched for its plan has it on trust: what it found blocked may be so only on the CPU
 * that made it. So groups that are new are tried soon. */
static void doubt_plan(struct planned_cpu *cpu, const struct row *row, uint64_t now_ns)
{
    uint64_t id = 0;

    FOREACH(batch, cpu->kind->plan->blocked, cpu->kind->plan->n_blocked)
        id = hash_number(id, finding_id(batch, row->scope));
    if (!row->plan && id != cpu->blocked_id) {
        cpu->due_ns = MIN(cpu->due_ns, now_ns + MIN_BACKOFF_NS);
        cpu->backoff_ns = MIN_BACKOFF_NS;
    }
    cpu->blocked_id = id;
}

static void adopt_plan(struct planned_cpu *cpu, struct group_set *set, uint64_t now_ns)
{
    const struct plan *old = set->row->plan, *plan = cpu->kind->plan;

    cpu->trial.waited_ns = 0;
    set->n_pinned_in_plan = set_n_pinned(set);
    if (plan == old)
        return;
    if (old && old->n_turns != plan->n_turns)
        log_info("the free counters of %s have changed: its events now take %zu turns, not %zu",
                 set->source->name, plan->n_turns, old->n_turns);
    log_debug("%s: follows plan %u", set->source->name, cpu->kind->number);
    doubt_plan(cpu, set->row, now_ns);
    set->row->plan = plan;
    set->outdated = true;
}

static void join_the_others(struct planner *planner, struct planned_cpu *cpu, const struct group_set *set,
                            uint64_t now_ns)
{
    struct cpu_kind *kind = first_kind_from(planner->kinds, set);

    *cpu = (struct planned_cpu){ kind ? kind : add_kind(planner, set), .due_ns = now_ns + MIN_BACKOFF_NS,
                                 .backoff_ns = MIN_BACKOFF_NS };
    cpu->trial.failure = cpu->kind ? 0 : -ENOMEM;
}

enum progress planner_tend(struct planner *planner, struct group_set *set, uint64_t now_ns, uint64_t end_ns)
{
    struct planned_cpu *cpu = &planner->cpus[set->source->cpu];
    struct attempt attempt = { planner, cpu, set, .end_ns = end_ns };

    if (cpu->trial.set) {
        if (!trial_poll(&cpu->trial))
            return PROGRESS_WAITING;
        planner->n_waiting--;
    }
    if (!cpu->kind || cpu->kind->family != family_of(set)) {
        cancel(planner, (size_t)set->source->cpu);
        join_the_others(planner, cpu, set, now_ns);
    }
    if (cpu->kind && !cpu->is_searching && set->row->plan && set->row->plan == cpu->kind->plan &&
        !set->outdated)
        reconsider(&attempt, now_ns);
    if (cpu->is_searching)
        search(&attempt);
    if (cpu->kind && !cpu->is_searching && !cpu->kind->plan && !cpu->trial.failure)
        make_plan(&attempt);

    if (cpu->trial.failure) {
        set->error = cpu->trial.failure;
        cancel(planner, (size_t)set->source->cpu);
        cpu->trial.failure = 0;
        return PROGRESS_DONE;
    }
    if (cpu->kind && !cpu->is_searching && cpu->kind->plan && !cpu->trial.set)
        adopt_plan(cpu, set, now_ns);
    return attempt.progress;
}
