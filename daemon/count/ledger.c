#include "pmustatd/count/ledger.h"

#include <math.h>
#include <string.h>

/* A difference of counts can stay below 0 for good. Such a debt must not hide what happens much later. */
#define DEBT_LIFE_NS 1e10

void total_add(struct total *total, double amount)
{
    total->pending += amount;
    if (total->pending <= 0)
        return;
    const double value = total->value + total->pending;
    total->pending -= value - total->value;
    total->value = value;
}

double total_shown(const struct total *total)
{
    return total->value >= 1e9 ? floor(total->value) : total->value;
}

static bool same_kind(const struct domain *a, const struct domain *b)
{
    const char *first = domain_label(a), *second = domain_label(b);

    return !a->type == !b->type && strcmp(first ? first : "", second ? second : "") == 0;
}

/* The domain whose rows go on from `row`, if any does. */
static const struct domain *heir_of(const struct row *row, const struct ledger *old,
                                    const struct ledger *ledger, const struct binding *binding)
{
    if (row->domain->type && old->aggregate != ledger->aggregate)
        return NULL;
    for (size_t i = 0; i < binding->n_domains; i++) {
        if (same_kind(&binding->domains[i], row->domain))
            return &binding->domains[i];
    }
    return NULL;
}

struct claim {
    const struct domain *domain;
    int id;
    struct site *site; /* NULL for a row that is only inherited */
};

static int compare_claims(const void *a, const void *b)
{
    const struct claim *x = a, *y = b;

    if (x->domain != y->domain)
        return x->domain < y->domain ? -1 : 1;
    return x->id != y->id ? (x->id > y->id) - (x->id < y->id) : (x->site > y->site) - (x->site < y->site);
}

static int row_init(struct row *row, const struct claim *claim, enum aggregate aggregate, struct arena *arena)
{
    const struct domain *domain = claim->domain;
    const char *id = arena_printf(arena, "%d", claim->id);

    row->domain = domain;
    row->id = claim->id;
    row->series = ARENA_NEW(arena, struct total, domain->n_series);
    row->running = ARENA_NEW(arena, struct total, domain->n_groups);
    if (!domain->type || aggregate != AGGREGATE_HOST)
        labels_add(&row->place, aggregate_name(domain->type ? aggregate : AGGREGATE_SOCKET), id);
    if (domain_label(domain))
        labels_add(&row->place, "core_type", domain_label(domain));
    return id && row->series && row->running ? 0 : -ENOMEM;
}

int ledger_init(struct ledger *ledger, const struct binding *binding, enum aggregate aggregate,
                struct site *sites, size_t n_sites, const struct ledger *old, struct arena *arena)
{
    const size_t n_old = old ? old->n_rows : 0;
    struct claim *claims = ARENA_NEW(arena, struct claim, n_sites + n_old);
    struct site **by_row = ARENA_NEW(arena, struct site *, n_sites);
    size_t n_claims = 0;

    *ledger = (struct ledger){ .aggregate = aggregate,
                               .rows = ARENA_NEW(arena, struct row, n_sites + n_old),
                               .row_of = ARENA_NEW(arena, struct row *, n_sites) };
    if (!claims || !by_row || !ledger->rows || !ledger->row_of)
        return -ENOMEM;
    FOREACH(site, sites, n_sites)
        claims[n_claims++] = (struct claim){ site->post->domain, post_place_id(site->post, aggregate), site };
    for (size_t i = 0; i < n_old; i++) {
        const struct domain *heir = heir_of(&old->rows[i], old, ledger, binding);
        if (heir)
            claims[n_claims++] = (struct claim){ heir, old->rows[i].id, NULL };
    }
    qsort(claims, n_claims, sizeof(*claims), compare_claims);

    struct row *row = NULL;
    FOREACH(claim, claims, n_claims) {
        if (!row || row->domain != claim->domain || row->id != claim->id) {
            row = &ledger->rows[ledger->n_rows++];
            row->sites = by_row;
            if (row_init(row, claim, aggregate, arena) < 0)
                return -ENOMEM;
        }
        if (claim->site) {
            *by_row++ = claim->site;
            row->n_sites++;
            ledger->row_of[claim->site - sites] = row;
        }
    }
    return 0;
}

static const struct series *find_series(const struct domain *domain, const struct series *wanted)
{
    FOREACH(topic, domain->topics, domain->n_topics) {
        FOREACH(series, topic->series, topic->n_series) {
            if (labels_equal(&series->labels, &wanted->labels) &&
                strcmp(series->family->name, wanted->family->name) == 0)
                return series;
        }
    }
    return NULL;
}

/* The rows of one domain in each ledger. Every old id is among the new ones. */
struct succession {
    struct row *rows;
    const struct row *old_rows;
    size_t n_old_rows;
};

static void copy_column(struct succession rows, bool running, size_t to, size_t from)
{
    struct row *row = rows.rows;

    FOREACH(old, rows.old_rows, rows.n_old_rows) {
        while (row->id != old->id)
            row++;
        (running ? row->running : row->series)[to] = (running ? old->running : old->series)[from];
    }
}

static void inherit_domain(struct succession rows)
{
    const struct domain *domain = rows.rows->domain, *old = rows.old_rows->domain;

    FOREACH(topic, domain->topics, domain->n_topics) {
        FOREACH(series, topic->series, topic->n_series) {
            const struct series *namesake = find_series(old, series);
            if (namesake)
                copy_column(rows, false, series->index, namesake->index);
        }
    }
    for (size_t i = 0; i < domain->n_groups; i++) {
        for (size_t j = 0; j < old->n_groups; j++) {
            if (strcmp(domain->groups[i].name, old->groups[j].name) == 0)
                copy_column(rows, true, i, j);
        }
    }
}

void ledger_inherit(struct ledger *ledger, const struct ledger *old)
{
    for (size_t first = 0, end = 0; first < old->n_rows; first = end) {
        const struct domain *domain = old->rows[first].domain;
        struct row *row = ledger->rows;

        while (end < old->n_rows && old->rows[end].domain == domain)
            end++;
        while (row < ledger->rows + ledger->n_rows && !same_kind(row->domain, domain))
            row++;
        if (row < ledger->rows + ledger->n_rows && (!domain->type || old->aggregate == ledger->aggregate))
            inherit_domain((struct succession){ row, &old->rows[first], end - first });
    }
}

static void book_topic(struct row *row, const struct topic *topic, const double *counts, double ns)
{
    FOREACH(series, topic->series, topic->n_series) {
        struct total *total = &row->series[series->index];
        double amount = 0;

        if (series->family->type != METRIC_COUNTER || !series_eval(series, counts, ns / 1e9, &amount))
            continue;
        if (amount < 0 && total->pending < 0)
            total->pending *= exp(-ns / (double)row->n_sites / DEBT_LIFE_NS);
        total_add(total, amount);
    }
}

void row_book(struct row *row, const struct site *site, const struct amount *amounts, const double *counts,
              double ns)
{
    const struct domain *domain = row->domain;

    for (size_t i = 0; i < domain->n_topics; i++) {
        if (site->topic_reasons[i] == REASON_OK)
            book_topic(row, &domain->topics[i], counts, ns);
    }
    for (size_t i = 0; i < domain->n_groups; i++) {
        const struct counter_set *counters = &domain->groups[i].counters;
        double running_ns = 0;

        for (size_t j = 0; j < counters->n; j++)
            running_ns += amounts[counters->items[j]].running_ns;
        total_add(&row->running[i], running_ns / 1e9 / (double)(counters->n * row->n_sites));
    }
}
