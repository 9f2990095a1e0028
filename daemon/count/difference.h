/* difference.h: the one way in which a set's groups change. It works out which it should have, opens those
 * that it lacks, and then closes those that it has no use for. What is in both is not touched. */
#pragma once
#include "group_set.h"

struct difference {
    struct group_set *set;
    struct group **groups; /* all that it is to have, in order */
    size_t n_groups, n_turns;
    size_t n_opened, n_kept; /* groups */
    enum reason *unopened;   /* by counter */
    int error;
    bool kernel_rotates, lacks_core_event;
};

/* Opens the new groups, disabled, while the old ones count on. Without a plan in the set's row, the core
 * groups stay as they are, and so does who rotates them, if the turns for that do not open. Returns 0 or
 * -ENOMEM; an event that does not open just gets a reason. */
int difference_open(struct group_set *set, bool kernel_rotates, struct difference *ret);
bool difference_is_empty(const struct difference *difference);
/* Puts them in place of the old ones, which hand over what their estimators have learnt, and releases
 * `difference`. */
void difference_apply(struct difference *difference);
