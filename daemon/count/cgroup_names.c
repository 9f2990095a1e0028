#include "cgroup_names.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "pmustatd/base/cleanup.h"
#include "pmustatd/base/units.h"

#define USER_LIFE_NS (600 * NS_PER_SEC)

void name_sources_release(struct name_sources *sources)
{
    kernel_user_query_free(sources->query);
    *sources = (struct name_sources){ 0 };
}

/* The name is podUID, or ends in -podUID.slice with _ for each - of the UID. */
static void take_pod_uid(struct cgroup_names *names, const char *name)
{
    const char *uid = strncmp(name, "pod", 3) == 0 ? name + 3 : strstr(name, "-pod") + 4;
    const size_t length = strcspn(uid, ".");

    if (length == 0 || length >= sizeof(names->pod_uid))
        return;
    for (size_t i = 0; i < length; i++)
        names->pod_uid[i] = (char)(uid[i] == '_' ? '-' : uid[i]);
    labels_add(&names->labels, "pod_uid", names->pod_uid);
}

void cgroup_names_init(struct cgroup_names *names, const char *path)
{
    *names = (struct cgroup_names){ .kind = cgroup_kind_of(path) };
    names->is_complete = names->kind == KIND_NONE || names->kind == KIND_SYSTEMD;
    if (names->kind == KIND_NONE)
        return;
    const char *name = strrchr(path, '/') + 1;
    labels_add(&names->labels, "kind", cgroup_kind_name(names->kind));
    /* systemd puts a _ before a name that might clash with one of the kernel's files (cg_escape). */
    if (names->kind == KIND_SYSTEMD)
        labels_add(&names->labels, "unit", name + (*name == '_'));
    else if (names->kind == KIND_SLURM)
        labels_add(&names->labels, "job_id", strncmp(name, "job_", 4) == 0 ? name + 4 : name);
    else
        take_pod_uid(names, name);
}

void cgroup_names_release(struct cgroup_names *names)
{
    free(TAKE_PTR(names->found));
}

/* Slurm gives JOB/step_S/user/task_N to the job's user, and keeps the rest. */
struct owner_search {
    int root_fd;
    const char *job;
    char tasks[PATH_MAX / 2];
    bool has_task;
    uid_t uid;
};

static void visit_task(const char *name, uint64_t id, void *context)
{
    struct owner_search *search = context;
    char path[PATH_MAX];

    (void)id;
    if (search->uid != 0 || !cgroup_pattern_matches("task_[0-9]*", name))
        return;
    (void)snprintf(path, sizeof(path), "%s/%s", search->tasks, name);
    search->has_task |= kernel_cgroup_owner(search->root_fd, path, &search->uid) == 0;
}

static void visit_step(const char *name, uint64_t id, void *context)
{
    struct owner_search *search = context;

    (void)id;
    (void)snprintf(search->tasks, sizeof(search->tasks), "%s/%s/user", search->job, name);
    if (search->uid == 0)
        (void)kernel_cgroup_list(search->root_fd, search->tasks, visit_task, search);
}

/* NULL if the answer has not come yet, and empty if there is no such user. */
static const char *name_of_user(struct name_sources *sources, uid_t uid, uint64_t now_ns)
{
    struct known_user *next = &sources->users[sources->next_user % ARRAY_LEN(sources->users)];
    struct known_user user = { uid, now_ns + USER_LIFE_NS, "" };

    for (size_t i = 0; i < ARRAY_LEN(sources->users); i++) {
        if (sources->users[i].uid == uid && now_ns < sources->users[i].until_ns)
            return sources->users[i].name;
    }
    const int r = kernel_user_name(&sources->query, uid, user.name);
    if (r < 0)
        return r == -EAGAIN ? NULL : "";
    sources->next_user++;
    *next = user;
    return next->name;
}

bool cgroup_names_find_user(struct cgroup_names *names, struct name_sources *sources, int root_fd,
                            const char *path, uint64_t now_ns)
{
    struct owner_search search = { root_fd, .job = path };

    (void)kernel_cgroup_list(root_fd, path, visit_step, &search);
    /* A task's cgroup is root's for a moment after it is made. */
    const bool is_known = search.has_task && (search.uid != 0 || names->seemed_roots);
    names->seemed_roots = search.has_task && search.uid == 0;
    const char *user = is_known ? name_of_user(sources, search.uid, now_ns) : "";
    if (user && *user && (names->found = strdup(user))) {
        labels_add(&names->labels, "user", names->found);
        names->is_complete = true;
    }
    return user != NULL;
}

/* Neither a namespace nor a pod can have a _ in its name. */
void cgroup_names_offer_pod(struct cgroup_names *names, const char *log_name)
{
    const char *first = strchr(log_name, '_'), *last = strrchr(log_name, '_');

    if (names->is_complete || first == last || !*names->pod_uid || strcmp(last + 1, names->pod_uid) != 0 ||
        !(names->found = strndup(log_name, (size_t)(last - log_name))))
        return;
    names->found[first - log_name] = '\0';
    labels_add(&names->labels, "namespace", names->found);
    labels_add(&names->labels, "pod", names->found + (first - log_name) + 1);
    names->is_complete = true;
}
