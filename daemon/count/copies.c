#include "copies.h"

void copies_match(struct group *turn, struct group *anchors)
{
    size_t n_wanted = 0, n_found = 0;

    FOREACH(member, turn->members, turn->n_members)
        member->original = NULL;
    FOREACH(original, anchors ? anchors->members : NULL, anchors->n_members) {
        if (original->counter == NO_COUNTER)
            continue;
        n_wanted++;
        FOREACH(member, turn->members, turn->n_members) {
            if (member->is_copy && member->counter == original->counter) {
                member->original = original;
                n_found++;
            }
        }
    }
    turn->has_anchors = n_found > 0 && n_found == n_wanted;
}

void copies_lend(const struct group *turn, enum group_verdict verdict, struct group *anchors)
{
    anchors->is_owed = true;
    anchors->lent_is_rejected |= verdict == GROUP_REJECTED;
    anchors->lent_ns += turn->new_running_ns;
    FOREACH(member, turn->members, turn->n_members) {
        if (member->original)
            member->original->lent += member->increase;
    }
}

enum group_verdict copies_collect(struct group *anchors, enum group_verdict own, uint64_t ns)
{
    const uint64_t running_ns = anchors->new_running_ns + anchors->lent_ns;
    /* The turns are read one after another, and two small ones may be on at once. */
    const double factor = running_ns > ns ? (double)ns / (double)running_ns : 1;
    const bool is_rejected = own == GROUP_REJECTED || anchors->lent_is_rejected;

    FOREACH(member, anchors->members, anchors->n_members) {
        member->increase = is_rejected ? 0 : (uint64_t)(factor * (double)(member->increase + member->lent));
        member->lent = 0;
    }
    anchors->new_enabled_ns = ns;
    anchors->new_running_ns = running_ns > ns ? ns : running_ns;
    anchors->lapse_ns = anchors->lent_ns = 0;
    anchors->is_owed = anchors->lent_is_rejected = false;
    if (own == GROUP_DEAD)
        return own;
    return is_rejected ? GROUP_REJECTED : group_was_silent(anchors) ? GROUP_SILENT : GROUP_SAMPLED;
}
