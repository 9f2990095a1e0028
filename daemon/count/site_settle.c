/* site_settle.c: what a site's groups amount to, and whether it can be believed. */
#include <math.h>
#include <string.h>

#include "pmustatd/count/site.h"

static bool any_health_is(const struct site *site, enum reason reason)
{
    for (size_t i = 0; i < site->n_groups; i++) {
        if (site->groups[i].health == reason)
            return true;
    }
    return false;
}

bool site_is_starting(const struct site *site)
{
    return any_health_is(site, REASON_STARTING);
}

bool site_is_starved(const struct site *site)
{
    return site->post->cpu >= 0 && any_health_is(site, REASON_NOT_SCHEDULED);
}

bool site_is_in_doubt(const struct site *site)
{
    for (size_t i = 0; i < site->n_groups; i++) {
        if (site->groups[i].in_doubt)
            return true;
    }
    return false;
}

double site_unrest(const struct site *site)
{
    double unrest = 0;

    for (size_t i = 0; i < site->n_turns; i++)
        unrest = fmax(unrest, site->turns[i].group->unrest);
    return unrest;
}

/* Where only a guest's fixed counters work, the rest read 0, and every slot would seem backend bound. */
static bool breakdown_is_plausible(const struct site *site, const struct topic *topic, const double *counts)
{
    const struct domain *domain = site->post->domain;

    if (!domain->anchored || counts[domain->instructions] < fmax(1e6, 0.1 * counts[domain->cycles]))
        return true;
    FOREACH(series, topic->series, topic->n_series) {
        double retiring = 0;

        if (series->family->companion_kind == COMPANION_SHARE &&
            strcmp(labels_get(&series->labels, "category"), "retiring") == 0)
            return !series_eval(series, counts, 0, &retiring) || retiring != 0;
    }
    return true;
}

static void judge_topics(struct site *site, const double *counts)
{
    const struct domain *domain = site->post->domain;

    for (size_t i = 0; i < domain->n_topics; i++) {
        const struct topic *topic = &domain->topics[i];
        enum reason reason = topic->reason;

        for (size_t j = 0; j < topic->counters.n; j++)
            reason = reason_worst(reason, site->reasons[topic->counters.items[j]]);
        if (reason == REASON_OK && topic->kind == TOPIC_PRESET &&
            !breakdown_is_plausible(site, topic, counts)) {
            reason = REASON_IMPLAUSIBLE;
            site->family->n_rejected++;
        }
        site->topic_reasons[i] = reason;
    }
}

double site_settle(struct site *site, struct amount *amounts, double *counts)
{
    const struct domain *domain = site->post->domain;
    const double ns = site->unsettled_ns;

    site->unsettled_ns = 0;
    memset(amounts, 0, domain->n_counters * sizeof(*amounts));
    memcpy(site->reasons, site->open_reasons, domain->n_counters * sizeof(*site->reasons));
    FOREACH(group, site->groups, site->n_groups) {
        site->family->n_rejected += group->bad_topdown;
        group_hand_over(group, amounts, site->reasons);
    }
    if (site->post->cpu < 0) {
        /* The boxes of a socket run side by side, so their times are averaged. */
        memset(counts, 0, domain->n_counters * sizeof(*counts));
        for (size_t i = 0; i < site->post->n_openings; i++)
            counts[site->post->openings[i].counter]++;
        for (size_t i = 0; i < domain->n_counters; i++) {
            amounts[i].running_ns /= fmax(1, counts[i]);
            if (counts[i] == 0)
                site->reasons[i] = REASON_NO_CPUS;
        }
    }
    window_add(&site->window, ns, amounts, site->reasons);

    for (size_t i = 0; i < domain->n_counters; i++)
        counts[i] = amounts[i].count;
    judge_topics(site, counts);
    for (size_t i = 0; i < domain->n_counters; i++) {
        const double net = site->reasons[i] == REASON_OK ? counts[i] - site->debts[i] : 0;

        counts[i] = fmax(0, net);
        site->debts[i] = fmax(0, -net);
    }
    return ns;
}
