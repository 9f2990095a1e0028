/* ledger.h: the totals that are served as counters, in a row for each place that `aggregate` names. */
#pragma once
#include "pmustatd/count/site.h"

/* It never falls, and loses nothing to rounding however large it grows. */
struct total {
    double value;
    double pending; /* too small to add yet; or, if negative, to be taken from what comes next */
};

void total_add(struct total *total, double amount);
/* As it is served. */
double total_shown(const struct total *total);

struct row {
    const struct domain *domain;
    int id;
    struct labels place;
    struct site **sites; /* none, while all its CPUs are offline */
    size_t n_sites;
    struct total *series;  /* by the series' index */
    struct total *running; /* seconds, by named group */
};

struct ledger {
    enum aggregate aggregate;
    struct row *rows; /* by domain, then by id */
    size_t n_rows;
    struct row **row_of; /* by site */
};

/* Makes rows for the sites, and for the places that `old` had, if it is not NULL. The arena owns them. */
int ledger_init(struct ledger *ledger, const struct binding *binding, enum aggregate aggregate,
                struct site *sites, size_t n_sites, const struct ledger *old, struct arena *arena);
/* Copies the totals of the series that both have. `old` is the one given to ledger_init(). */
void ledger_inherit(struct ledger *ledger, const struct ledger *old);

/* Books what site_settle() gave. */
void row_book(struct row *row, const struct site *site, const struct amount *amounts, const double *counts,
              double ns);
