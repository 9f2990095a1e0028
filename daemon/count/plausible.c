#include "plausible.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"

#define WARNING_INTERVAL_NS (3600 * NS_PER_SEC)

/* The timer's interrupt alone takes ten times this, and a loop of TPAUSE five times. */
#define LEAST_BUSY_INSTRUCTIONS_PER_NS 2e-5
#define MAX_ALLOWANCE 1e5
/* Our own reads give an idle CPU a thousandth of this. */
#define BUSY_CYCLES_PER_NS 0.1
/* For a core whose width we do not know. */
enum { WIDEST_CORE = 12 };

/* The vendors' own formulas overshoot by a few percent, and by more where SMT makes them guess the slots. */
#define MAX_SLOTS_OFF 0.25
#define NOISE_SIGMAS 5
/* Fewer say little, since an interrupt of ours makes a difference to them. */
#define ENOUGH 1e6

/* Energy is updated each millisecond, but may come in whole joules. */
#define ENERGY_PATIENCE_NS 2e8
#define ENERGY_WARNING_NS 2e9

/* A fault goes on for many readings, and is worth one line. */
PRINTF_LIKE(2) static void say(struct row *row, const char *format, ...)
{
    const bool is_news = !row->trust.warned_ns || row->since_ns - row->trust.warned_ns > WARNING_INTERVAL_NS;
    char text[256];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (is_news) {
        log_warn("%s: withheld as implausible: %s", row->name, text);
        row->trust.warned_ns = row->since_ns;
    } else {
        log_debug("%s: withheld as implausible: %s", row->name, text);
    }
}

/* On x86, cycles stop while a CPU is halted. Elsewhere they may not, and only the scheduler can tell. */
static bool runs_and_retires_nothing(const struct row *row, struct stretch counted)
{
    return row->scope->type->pmu->identity.arch == CPU_ARCH_X86 &&
           counted.cycles > fmax(ENOUGH, BUSY_CYCLES_PER_NS * counted.ns) &&
           counted.instructions < LEAST_BUSY_INSTRUCTIONS_PER_NS * counted.ns;
}

/* A guest that is short of counters may still get one for a moment, so a quiet CPU can save up for that. */
static void note_quiet(struct trust *trust, struct stretch counted)
{
    trust->allowance = fmin(trust->allowance, MAX_ALLOWANCE) + LEAST_BUSY_INSTRUCTIONS_PER_NS * counted.ns -
                       counted.instructions;
    trust->is_quiet = trust->allowance >= 0;
    if (!trust->is_quiet) {
        trust->allowance = 0;
        trust->is_busy = trust->has_busy_mark = false;
    }
}

/* Neither such a moment nor a very short reading acquits a CPU that was seen to run and retire nothing. */
static void note_stall(struct row *row, struct stretch counted)
{
    struct trust *trust = &row->trust;

    if (runs_and_retires_nothing(row, counted)) {
        trust->is_stalled = true;
        trust->allowance = MAX_ALLOWANCE;
    } else if (!trust->is_quiet || counted.cycles <= BUSY_CYCLES_PER_NS * counted.ns) {
        trust->is_stalled = false;
    }
}

bool plausible_anchors(struct row *row, struct stretch counted)
{
    const struct scope *scope = row->scope;
    const unsigned width = scope->type->width ? scope->type->width : WIDEST_CORE;
    const bool see_all = !(scope->counters[scope->instructions].event.attr.exclude &
                           (EXCLUDE_USER | EXCLUDE_KERNEL | EXCLUDE_HOST));

    if (see_all) {
        note_quiet(&row->trust, counted);
        note_stall(row, counted);
    }
    if (see_all && (row->trust.is_busy || row->trust.is_stalled)) {
        say(row, "it is busy, and yet retires %.0f instructions a second",
            1e9 * counted.instructions / counted.ns);
        return false;
    }
    /* A slot can hold two instructions that were fused. */
    if (counted.instructions > ENOUGH && counted.instructions > (2 * width + 1) * counted.cycles) {
        say(row, "an IPC of %.1f on a core %s%u wide", counted.instructions / counted.cycles,
            scope->type->width ? "" : "at most ", width);
        return false;
    }
    return true;
}

bool plausible_topdown_fields(struct row *row, uint64_t slots, const uint64_t fields[static 4])
{
    const double share = (double)(fields[0] + fields[1] + fields[2] + fields[3]) / (double)slots;

    if ((double)slots < ENOUGH)
        return true;
    /* Some hypervisors offer the register and leave it at 0, or fill each field alike. */
    if (fields[0] == fields[1] && fields[1] == fields[2] && fields[2] == fields[3])
        say(row, "each top-down field has %.0f%% of the slots", 25 * share);
    else if (fabs(share - 1) > MAX_SLOTS_OFF)
        say(row, "the top-down fields sum to %.0f%% of the slots", 100 * share);
    else
        return true;
    return false;
}

static void withhold(struct row *row, const struct metric *metric, enum reason reason)
{
    FOREACH(counter, metric->counters.items, metric->counters.n) {
        if (*counter != row->scope->cycles && *counter != row->scope->instructions)
            row_fault(row, *counter, reason);
    }
    row->columns->n_rejected += reason == REASON_IMPLAUSIBLE;
}

/* An estimate can be 0 by chance, so it counts only for an event that was disbelieved already. */
static bool reads_nothing(const struct row *row, size_t counter)
{
    return row->amounts[counter].count == 0 &&
           (row->amounts[counter].running_ns > 0 || row->reasons[counter] != REASON_OK);
}

struct breakdown {
    double slots, parts;
    bool retires_nothing; /* because an event reads 0, and not because noise has cancelled the rest */
    double noise;         /* of the parts and the slots together */
};

/* A tree's nodes are shares already, so cycles stand in for the slots. One without `retiring` has no slots.
 */
static struct breakdown add_up_tree(const struct row *row, double *counts)
{
    const struct bound_tree *bound = row->scope->tree;
    const double cycles = row->amounts[row->scope->cycles].count;
    struct breakdown sum = { 0 };

    for (size_t i = 0; i < bound->tree.n_nodes; i++) {
        const struct series *series = bound->tree.nodes[i].level == 1 ? bound->nodes[i].series : NULL;
        double value = 0;

        if (!series || !series_eval(series, counts, 0, &value))
            continue;
        sum.slots += strcmp(bound->tree.nodes[i].name, "retiring") == 0 ? cycles : 0;
        sum.parts += cycles * fmax(0, value);
        FOREACH(counter, series->counters.items, series->counters.n) {
            const double error = sqrt(fabs(row->amounts[*counter].variance));

            sum.noise += error > 0 ? cycles * series_response(series, counts, 0, value, *counter, error) : 0;
        }
    }
    return sum;
}

static struct breakdown add_up(const struct row *row, const struct metric *metric, double *counts)
{
    struct breakdown sum = { 0 };

    if (scope_is_tree(row->scope, metric))
        return add_up_tree(row, counts);
    FOREACH(series, metric->series, metric->n_series) {
        const char *category = labels_get(&series->labels, "category");
        double value = 0;

        if (!series_eval(series, counts, 0, &value))
            continue;
        *(category ? &sum.parts : &sum.slots) += fmax(0, value);
        FOREACH(counter, series->counters.items, series->counters.n) {
            const double error = sqrt(fabs(row->amounts[*counter].variance));

            sum.retires_nothing |=
                value == 0 && reads_nothing(row, *counter) && category && strcmp(category, "retiring") == 0;
            sum.noise += error > 0 ? series_response(series, counts, 0, value, *counter, error) : 0;
        }
    }
    return sum;
}

static bool has_too_many_parts(struct breakdown sum)
{
    return sum.slots > ENOUGH && sum.parts > (1 + MAX_SLOTS_OFF) * sum.slots + NOISE_SIGMAS * sum.noise;
}

/* An interval's counts hold the corrections of earlier estimates, which can outweigh them. But those do not
 * come twice in a row, and cancel over the window. `counts` are the interval's, and the window's are added to
 * them. */
static bool past_agrees(const struct row *row, const struct metric *metric, double *counts)
{
    const struct window_span span = window_span(&row->window, &metric->counters, INFINITY);

    if (span.n == 0)
        return true;
    FOREACH(counter, metric->counters.items, metric->counters.n)
        counts[*counter] += span.ns * window_rate(&row->window, &span, *counter).count;
    return row->trust.had_too_many_parts && has_too_many_parts(add_up(row, metric, counts));
}

static void check_topdown(struct row *row, const struct metric *metric)
{
    const struct scope *scope = row->scope;
    double *counts = row->columns->counts;

    FOREACH(counter, metric->counters.items, metric->counters.n) {
        if (row->faults[*counter] != REASON_OK)
            return;
        counts[*counter] = row->amounts[*counter].count;
    }
    const struct breakdown sum = add_up(row, metric, counts);
    const bool has_too_many =
        has_too_many_parts(sum) && row->amounts[scope->cycles].count > BUSY_CYCLES_PER_NS * row->interval_ns;
    const bool is_sure = has_too_many && past_agrees(row, metric, counts);

    row->trust.had_too_many_parts = has_too_many;
    /* Where only a guest's fixed counters work, the rest read 0, and every slot would seem backend bound. */
    if (sum.retires_nothing &&
        row->amounts[scope->instructions].count >= fmax(ENOUGH, 0.1 * row->amounts[scope->cycles].count))
        say(row, "instructions retire, but in no slot");
    else if (is_sure)
        say(row, "the top-down parts sum to %.0f%% of the slots", 100 * sum.parts / sum.slots);
    else
        return;
    withhold(row, metric, REASON_IMPLAUSIBLE);
}

/* The same test of `retiring`, where a tree is counted without the preset topdown. */
static void check_tree(struct row *row, const struct metric *metric)
{
    const struct scope *scope = row->scope;
    double *counts = row->columns->counts, value = 0;
    bool has_silent_event = false;

    FOREACH(series, metric->series, metric->n_series) {
        if (strcmp(labels_get(&series->labels, "node"), "retiring") != 0)
            continue;
        FOREACH(counter, series->counters.items, series->counters.n) {
            if (row->faults[*counter] != REASON_OK)
                return;
            counts[*counter] = row->amounts[*counter].count;
            has_silent_event |= reads_nothing(row, *counter);
        }
        if (has_silent_event && (!series_eval(series, counts, 0, &value) || value == 0) &&
            row->amounts[scope->instructions].count >=
                fmax(ENOUGH, 0.1 * row->amounts[scope->cycles].count)) {
            say(row, "instructions retire, but in no slot");
            withhold(row, metric, REASON_IMPLAUSIBLE);
        }
        return;
    }
}

static void check_flops(struct row *row, const struct metric *metric, enum arithmetic *arithmetic)
{
    FOREACH(counter, metric->counters.items, metric->counters.n) {
        if (row->amounts[*counter].count < 1 || row->faults[*counter] > REASON_STARTING)
            continue;
        if (*arithmetic == ARITHMETIC_IS_FILTERED)
            log_info("%s: %s has counted, so FLOPS are believed", row->name,
                     row->scope->counters[*counter].name);
        *arithmetic = ARITHMETIC_COUNTS;
        return;
    }
    withhold(row, metric, *arithmetic == ARITHMETIC_IS_FILTERED ? REASON_IMPLAUSIBLE : REASON_STARTING);
}

/* It is believed from its first step on, for as long as it is counted. */
static void check_energy(struct row *row, size_t counter)
{
    if (row->reasons[counter] == REASON_OK || row->amounts[counter].count > 0 || row->n_boxes[counter] == 0 ||
        row->faults[counter] != REASON_OK)
        return;
    row_fault(row, counter, row->trust.age_ns < ENERGY_PATIENCE_NS ? REASON_STARTING : REASON_IMPLAUSIBLE);
    if (row->reasons[counter] == REASON_IMPLAUSIBLE && row->trust.age_ns > ENERGY_WARNING_NS)
        say(row, "the energy of %s has not moved", row->scope->counters[counter].name);
}

/* The preset topdown comes by itself with most trees' events, and is then judged in their place. */
static const struct metric *breakdown_of(const struct scope *scope)
{
    const struct metric *topdown = scope_find_metric(scope, FROM_PRESET, "topdown");

    if (topdown && topdown->reason == REASON_OK)
        return topdown;
    return scope->tree ? &scope->metrics[scope->tree->metric] : NULL;
}

void plausible_check_interval(struct row *row)
{
    const struct scope *scope = row->scope;
    const struct metric *breakdown = breakdown_of(scope);
    enum arithmetic *arithmetic = row->columns->arithmetic;

    row->trust.age_ns += row->interval_ns;
    for (size_t i = 0; i < scope->n_counters && !scope->type; i++) {
        if (counter_must_move(&scope->counters[i]))
            check_energy(row, i);
    }
    FOREACH(metric, scope->anchored ? scope->metrics : NULL, scope->n_metrics) {
        if (metric->origin != FROM_PRESET || metric->reason != REASON_OK)
            continue;
        if (metric == breakdown)
            check_topdown(row, metric);
        if (scope_is_tree(scope, metric))
            check_tree(row, metric);
        else if (arithmetic && *arithmetic != ARITHMETIC_COUNTS && strcmp(metric->name, "flops") == 0)
            check_flops(row, metric, arithmetic);
    }
}
