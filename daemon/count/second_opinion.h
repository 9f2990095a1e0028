/* second_opinion.h: finds out what plausible.c cannot tell from the counts: whether a CPU that counts next to
 * nothing is idle, and whether FLOPS of 0 are a hypervisor's doing. */
#pragma once
#include "counting.h"

struct second_opinion {
    bool is_guest;
    enum arithmetic arithmetic;
    uint64_t marked_ns, due_ns; /* when the scheduler was last asked, and may be again */
    char *text;                 /* room for its answer */
    size_t size;
};

void second_opinion_init(struct second_opinion *opinion);
void second_opinion_release(struct second_opinion *opinion);
/* Call it for each new counting, before it takes over. Returns 0 or -ENOMEM, and changes no verdict. */
int second_opinion_prepare(struct second_opinion *opinion, struct counting *counting);

/* Asks the scheduler, if some CPU is quiet and that is due. */
void second_opinion_on_idleness(struct second_opinion *opinion, struct counting *counting, uint64_t now_ns);
/* Does some known arithmetic under the FLOP events, unless they are known to count. Call it once the groups
 * are open, and no trial is under way. */
void second_opinion_on_arithmetic(struct second_opinion *opinion, struct counting *counting);
