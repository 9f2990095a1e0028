/* cgroup_peers.h: what an event would have counted for a job that was too short to meet its group. It goes by
 * other short jobs of about the same IPC, or else by what the job's CPU has seen. No I/O. */
#pragma once
#include "group_set.h"
#include "pmustatd/host/cgroup_tally.h"

enum { PEER_CLASSES = 64 };

/* For one core type. A zeroed struct has seen none. */
struct cgroup_peers {
    struct peer_class {
        double n, cycles, count, squares; /* fading sums; the last is of count * count / cycles */
        uint64_t seen_ns;
    } classes[CGROUP_MAX_EVENTS][PEER_CLASSES]; /* by counter, then by IPC */
};

void cgroup_peers_learn(struct cgroup_peers *peers, size_t counter, struct observation sample,
                        uint64_t now_ns);
/* `cpu` is where the job last ran, or NULL. Returns false if there is nothing to go by. */
bool cgroup_peers_guess(const struct cgroup_peers *peers, const struct scope *scope, size_t counter,
                        const struct group_set *cpu, struct stretch missed, uint64_t now_ns,
                        struct estimate *ret);
