/* kernel_cgroup_tree.h: the seam to the cgroup tree, and to what else a node knows of its cgroups.
 * daemon/host/kernel_cgroup_tree.c is the real side, and tests/sim/cgroup_tree.c the simulated one.
 * Paths are below the root of the cgroup v2 mount, without a leading slash; the root's is empty.
 * Failures are negative errnos. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { USER_NAME_SIZE = 256 };

/* Returns an fd of the tree's root, or -EMEDIUMTYPE where cgroup v2 is not mounted. */
int kernel_cgroup_open_root(void);
void kernel_cgroup_close_root(int root_fd);

/* Calls `visit` for each child. No other cgroup of that name has had its id. */
int kernel_cgroup_list(int root_fd, const char *path,
                       void (*visit)(const char *name, uint64_t id, void *context), void *context);
/* Reads the first `size` - 1 bytes of one of the cgroup's files. */
int kernel_cgroup_read(int root_fd, const char *path, const char *file, char *text, size_t size);
int kernel_cgroup_owner(int root_fd, const char *path, uid_t *ret);

/* Calls `visit` with NAMESPACE_POD_UID for each pod that has logs, perhaps more than once. */
void kernel_list_pod_logs(void (*visit)(const char *name, void *context), void *context);

/* The user database may be a server that is slow, so this waits for 20 ms at most. After -EAGAIN the answer
 * is kept in *pending for a later call. *pending starts as NULL. -ENOENT if there is no such user. */
struct user_query;
int kernel_user_name(struct user_query **pending, uid_t uid, char name[static USER_NAME_SIZE]);
void kernel_user_query_free(struct user_query *pending);
