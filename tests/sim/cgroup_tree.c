/* The cgroup tree, its files, the pods' logs and the user database. */
#include <stdio.h>
#include <string.h>

#include "pmustatd/host/cgroup_tally.h"
#include "pmustatd/host/kernel_cgroup_tree.h"
#include "sim/state.h"

enum { MAX_CGROUPS = 4096, MAX_FILES = 64, MAX_POD_LOGS = 8, ROOT_FD = 1 << 24 };

static struct node {
    char path[CGROUP_PATH_SIZE];
    size_t parent_length; /* with its slash */
    uint64_t id;
    uid_t owner;
} nodes[MAX_CGROUPS];
static struct file {
    const char *path, *name, *text;
} files[MAX_FILES];
static const char *pod_logs[MAX_POD_LOGS];
static size_t n_nodes, n_files, n_pod_logs;
static uint64_t last_id;

static struct node *find(const char *path, size_t length)
{
    for (struct node *node = nodes; node < nodes + n_nodes; node++) {
        if (strncmp(node->path, path, length) == 0 && !node->path[length])
            return node;
    }
    return NULL;
}

void sim_make_cgroup(const char *path, unsigned owner)
{
    for (size_t start = 0, end = 0; path[end]; start = end + 1) {
        end = start + strcspn(path + start, "/");
        if (find(path, end))
            continue;
        if (n_nodes == MAX_CGROUPS)
            sim_abort("too many cgroups");
        nodes[n_nodes] = (struct node){ "", start, ++last_id, path[end] ? 0 : owner };
        memcpy(nodes[n_nodes++].path, path, end);
    }
}

void sim_remove_cgroup(const char *path)
{
    const size_t length = strlen(path);

    for (size_t i = n_nodes; i-- > 0;) {
        if (strncmp(nodes[i].path, path, length) == 0 &&
            (!nodes[i].path[length] || nodes[i].path[length] == '/'))
            nodes[i] = nodes[--n_nodes];
    }
}

void sim_set_cgroup_file(const char *path, const char *name, const char *text)
{
    if (n_files == MAX_FILES)
        sim_abort("too many files of cgroups");
    files[n_files++] = (struct file){ path, name, text };
}

void sim_add_pod_log(const char *name)
{
    if (n_pod_logs == MAX_POD_LOGS)
        sim_abort("too many pods");
    pod_logs[n_pod_logs++] = name;
}

void cgroup_tree_forget(void)
{
    n_nodes = n_files = n_pod_logs = 0;
}

int kernel_cgroup_open_root(void)
{
    return sim.bpf_error == -EMEDIUMTYPE ? sim.bpf_error : ROOT_FD;
}

void kernel_cgroup_close_root(int root_fd)
{
    if (root_fd != ROOT_FD)
        sim_abort("fd %d is not the cgroup root", root_fd);
}

int kernel_cgroup_list(int root_fd, const char *path,
                       void (*visit)(const char *name, uint64_t id, void *context), void *context)
{
    const size_t length = strlen(path);

    if (root_fd != ROOT_FD || (length > 0 && !find(path, length)))
        return -ENOENT;
    for (const struct node *node = nodes; node < nodes + n_nodes; node++) {
        if (node->parent_length == length + (length > 0) && strncmp(node->path, path, length) == 0)
            visit(node->path + node->parent_length, node->id, context);
    }
    return 0;
}

int kernel_cgroup_read(int root_fd, const char *path, const char *file, char *text, size_t size)
{
    char wanted[2 * CGROUP_PATH_SIZE], own[2 * CGROUP_PATH_SIZE];

    (void)snprintf(wanted, sizeof(wanted), "%s/%s", path, file);
    for (size_t i = n_files; root_fd == ROOT_FD && i-- > 0;) {
        (void)snprintf(own, sizeof(own), "%s/%s", files[i].path, files[i].name);
        if (strcmp(own, wanted) == 0 && find(files[i].path, strlen(files[i].path))) {
            (void)snprintf(text, size, "%s", files[i].text);
            return 0;
        }
    }
    return -ENOENT;
}

int kernel_cgroup_owner(int root_fd, const char *path, uid_t *ret)
{
    const struct node *node = root_fd == ROOT_FD ? find(path, strlen(path)) : NULL;

    if (node)
        *ret = node->owner;
    return node ? 0 : -ENOENT;
}

void kernel_list_pod_logs(void (*visit)(const char *name, void *context), void *context)
{
    for (size_t i = 0; i < n_pod_logs; i++)
        visit(pod_logs[i], context);
}

int kernel_user_name(struct user_query **pending, uid_t uid, char name[static USER_NAME_SIZE])
{
    (void)pending;
    (void)snprintf(name, USER_NAME_SIZE, uid ? "user%u" : "root", uid);
    return uid < SIM_UNKNOWN_USER ? 0 : -ENOENT;
}

void kernel_user_query_free(struct user_query *pending)
{
    (void)pending;
}
