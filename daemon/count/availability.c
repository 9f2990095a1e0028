#include "pmustatd/count/availability.h"

#include <stdio.h>
#include <string.h>

#include "pmustatd/base/log.h"

int availability_init(struct availability *availability, const struct binding *binding, struct arena *arena)
{
    *availability =
        (struct availability){ ARENA_NEW(arena, struct subject, binding->n_subjects), binding->n_subjects,
                               ARENA_NEW(arena, enum reason *, binding->n_domains), kernel_now_ns() };
    if (!availability->subjects || !availability->of_domain)
        return -ENOMEM;
    for (size_t i = 0; i < binding->n_domains; i++) {
        const struct domain *domain = &binding->domains[i];

        if (!(availability->of_domain[i] = ARENA_NEW(arena, enum reason, domain->n_topics)))
            return -ENOMEM;
        FOREACH(topic, domain->topics, domain->n_topics)
            availability->subjects[topic->subject] =
                (struct subject){ .kind = topic->kind, .name = topic->name, .reason = REASON_STARTING };
    }
    return 0;
}

void availability_inherit(struct availability *availability, const struct availability *old)
{
    availability->updated_ns = old->updated_ns;
    FOREACH(before, old->subjects, old->n_subjects) {
        /* Events may be many, and have no time to show. */
        if (before->kind == TOPIC_EVENT && before->logged == REASON_OK)
            continue;
        FOREACH(subject, availability->subjects, availability->n_subjects) {
            if (subject->kind == before->kind && strcmp(subject->name, before->name) == 0) {
                subject->logged = before->logged;
                subject->unavailable_ns = before->unavailable_ns;
            }
        }
    }
}

/* What a core type lacks by nature does not make the other core types' numbers any less true. */
static bool is_inherent(enum reason reason)
{
    return reason == REASON_UNSUPPORTED_EVENT || reason == REASON_UNSUPPORTED_CPU ||
           reason == REASON_NO_CPUS || reason == REASON_NO_PMU;
}

/* A fault on any CPU counts, since a sum over the host would be short. */
static enum reason combine_sites(enum reason a, enum reason b)
{
    return reason_worst(a, b) == REASON_STARTING && a != b ? REASON_OK : reason_worst(a, b);
}

static enum reason combine_domains(enum reason a, enum reason b)
{
    if (is_inherent(a) != is_inherent(b))
        return is_inherent(a) ? b : a;
    return combine_sites(a, b);
}

static void judge_domain(enum reason *reasons, const struct engine *engine, const struct domain *domain)
{
    bool first = true;

    for (size_t i = 0; i < domain->n_topics; i++)
        reasons[i] = domain->topics[i].reason == REASON_OK ? REASON_NO_CPUS : domain->topics[i].reason;
    FOREACH(site, engine->sites, engine->n_sites) {
        if (site->post->domain != domain)
            continue;
        for (size_t i = 0; i < domain->n_topics; i++)
            reasons[i] = first ? site->topic_reasons[i] : combine_sites(reasons[i], site->topic_reasons[i]);
        first = false;
    }
}

static void explain(struct subject *subject, const struct engine *engine, const struct domain *domain,
                    size_t index)
{
    const struct topic *topic = &domain->topics[index];
    const struct site *first = NULL;
    size_t n_sites = 0, n_at_fault = 0;

    (void)snprintf(subject->detail, sizeof(subject->detail), "%s", topic->detail);
    FOREACH(site, engine->sites, engine->n_sites) {
        n_sites += site->post->domain == domain;
        if (site->post->domain == domain && site->topic_reasons[index] == subject->reason &&
            n_at_fault++ == 0)
            first = site;
    }
    if (!first || topic->reason != REASON_OK)
        return;

    size_t length = 0;
    for (size_t i = 0; i < topic->counters.n && length == 0 && subject->reason == REASON_UNSUPPORTED_EVENT;
         i++) {
        if (first->reasons[topic->counters.items[i]] == subject->reason)
            length =
                (size_t)snprintf(subject->detail, sizeof(subject->detail), "the kernel refuses '%.200s' ",
                                 domain->counters[topic->counters.items[i]].name);
    }
    if (subject->reason == REASON_OPEN_FAILED && first->error)
        length =
            (size_t)snprintf(subject->detail, sizeof(subject->detail), "%.200s ", strerror(-first->error));
    if (n_at_fault < n_sites)
        (void)snprintf(subject->detail + length, sizeof(subject->detail) - length,
                       "on %zu of %zu %ss, from %d on", n_at_fault, n_sites, domain->type ? "CPU" : "socket",
                       post_place_id(first->post, AGGREGATE_CPU));
    else if (length > 0)
        subject->detail[length - 1] = '\0';
}

static bool is_news(const struct subject *subject)
{
    return subject->reason != subject->logged && subject->reason != REASON_STARTING &&
           subject->reason != REASON_PAUSED;
}

/* One line for all that have one cause. */
static void log_news(struct availability *availability, const struct subject *first)
{
    enum { MAX_NAMES = 8 };
    char names[MAX_NAMES * 64 + 32] = "";
    size_t n = 0, length = 0;

    FOREACH(other, availability->subjects, availability->n_subjects) {
        if (!is_news(other) || other->reason != first->reason || strcmp(other->detail, first->detail) != 0)
            continue;
        other->logged = other->reason;
        if (n++ < MAX_NAMES)
            length += (size_t)snprintf(names + length, sizeof(names) - length, "%s%.60s", n > 1 ? ", " : "",
                                       other->name);
    }
    if (n > MAX_NAMES)
        (void)snprintf(names + length, sizeof(names) - length, " and %zu more", n - MAX_NAMES);
    if (first->reason == REASON_OK)
        log_info("%s: measured again", names);
    else
        log_warn("%s: not measured (%s%s%s). %s %s", names, reason_name(first->reason),
                 *first->detail ? ": " : "", first->detail, reason_meaning(first->reason),
                 reason_fix(first->reason));
}

void availability_update(struct availability *availability, const struct engine *engine)
{
    const struct binding *binding = engine->binding;
    const uint64_t now_ns = kernel_now_ns();

    FOREACH(subject, availability->subjects, availability->n_subjects) {
        if (subject->reason != REASON_OK)
            subject->unavailable_ns += now_ns - availability->updated_ns;
        subject->reason = REASON_UNSUPPORTED_EVENT; /* the least of the inherent ones */
        subject->detail[0] = '\0';
    }
    availability->updated_ns = now_ns;
    for (size_t i = 0; i < binding->n_domains; i++) {
        const struct domain *domain = &binding->domains[i];

        judge_domain(availability->of_domain[i], engine, domain);
        for (size_t j = 0; j < domain->n_topics; j++) {
            struct subject *subject = &availability->subjects[domain->topics[j].subject];

            subject->reason = combine_domains(subject->reason, availability->of_domain[i][j]);
            if (subject->reason == REASON_OK)
                subject->detail[0] = '\0';
            else if (subject->reason == availability->of_domain[i][j])
                explain(subject, engine, domain, j);
        }
    }
    for (size_t i = 0; i < availability->n_subjects; i++) {
        if (is_news(&availability->subjects[i]))
            log_news(availability, &availability->subjects[i]);
    }
}

enum reason availability_of_preset(const struct availability *availability, const char *name)
{
    for (size_t i = 0; i < availability->n_subjects; i++) {
        if (availability->subjects[i].kind == TOPIC_PRESET &&
            strcmp(availability->subjects[i].name, name) == 0)
            return availability->subjects[i].reason;
    }
    return REASON_UNSUPPORTED_CPU;
}
