/* site.h: the open groups of one CPU or one socket, and their rotation. Only site_init() allocates. */
#pragma once
#include "pmustatd/count/window.h"
#include "pmustatd/plan/layout.h"
#include "pmustatd/plan/selection.h"

/* What the sites of one domain share. */
struct site_family {
    bool anchors_have_counted;
    uint64_t n_rejected;
};

struct turn {
    struct group *group;
    int weight, credit;
};

struct site {
    const struct post *post;
    struct site_family *family;
    struct layout layout;
    bool open;
    bool dead;            /* open, but of no more use */
    enum reason withheld; /* why it is not open */
    int error;            /* the first errno of the last opening that might pass */

    struct member *members;
    size_t n_members;
    struct member **member_of; /* by counter; NULL if it is not open */
    struct group *groups;
    size_t n_groups;
    struct group *anchors; /* NULL if they do not count together */
    struct turn *turns, *active;
    size_t n_turns;
    bool kernel_rotates; /* every turn is enabled, and none is active */

    uint64_t visited_ns;
    struct stretch pace; /* the last interval in which the anchors ran */
    double unsettled_ns;

    /* By counter. */
    enum reason *open_reasons, *reasons; /* the latter as of the last settling */
    double *debts;                       /* by how much estimates turned out too high */
    enum reason *topic_reasons;          /* by topic */
    struct window window;
};

/* site_open.c */
int site_init(struct site *site, const struct post *post, struct site_family *family, uint64_t window_ns,
              struct arena *arena);
/* Opens what the layout places. What fails gets a reason. */
void site_open(struct site *site, bool kernel_rotates);
void site_close(struct site *site);
/* Forgets the window, and gives every counter of a closed site this reason. */
void site_withhold(struct site *site, enum reason reason);

/* site_rotate.c. After any of these, look at `dead`. */
enum visit {
    VISIT_ROTATE = 1 << 0, /* ends the turn */
    VISIT_SWEEP = 1 << 1,  /* reads all that site_settle() needs */
};
void site_visit(struct site *site, unsigned visit, uint64_t now_ns);
/* Hands the rotation to the kernel or takes it back. Call it just after a visit. */
void site_set_kernel_rotates(struct site *site, bool kernel_rotates);
/* Whether the layout's witness runs now. It takes our core groups off the counters for a moment. */
bool site_counters_came_free(struct site *site, const struct resolver *resolver);

/* site_settle.c */
/* Whether a group is yet to give its first estimate, or is in doubt. */
bool site_is_starting(const struct site *site);
bool site_is_in_doubt(const struct site *site);
bool site_is_starved(const struct site *site);
/* The highest unrest of any turn. */
double site_unrest(const struct site *site);
/* Ends an interval just after a sweep: updates the reasons and the window, and fills two arrays that go by
 * counter. `counts` are never negative. Returns the interval's length. */
double site_settle(struct site *site, struct amount *amounts, double *counts);
