/* cgroup_names.h: the unit, the job and its user, or the pod that a cgroup stands for. */
#pragma once
#include "pmustatd/base/labels.h"
#include "pmustatd/config/cgroup_kinds.h"
#include "pmustatd/host/kernel_cgroup_tree.h"

/* It must not move, since its labels point into it, and into the path. */
struct cgroup_names {
    enum cgroup_kind kind;
    struct labels labels; /* of pmu_cgroup_info; what has not been found is left out */
    bool is_complete;
    bool seemed_roots; /* at the last look */
    char pod_uid[40];
    char *found; /* owned: the user, or the namespace and the pod */
};

/* What is kept from one look to the next. A zeroed struct is empty. */
struct name_sources {
    struct user_query *query;
    struct known_user {
        uid_t uid;
        uint64_t until_ns;
        char name[USER_NAME_SIZE];
    } users[16];
    size_t next_user;
};

void name_sources_release(struct name_sources *sources);

/* Takes what the path tells. No I/O. */
void cgroup_names_init(struct cgroup_names *names, const char *path);
void cgroup_names_release(struct cgroup_names *names);

/* For a job: looks for its user. Returns false if it is worth asking again at once. */
bool cgroup_names_find_user(struct cgroup_names *names, struct name_sources *sources, int root_fd,
                            const char *path, uint64_t now_ns);
/* For a pod: takes its names from one of kernel_list_pod_logs(), if that is its own. */
void cgroup_names_offer_pod(struct cgroup_names *names, const char *log_name);
