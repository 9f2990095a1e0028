#include "pmustatd/host/kernel_cgroup_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <pwd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "pmustatd/base/cleanup.h"
#include "pmustatd/base/units.h"

#define POD_LOGS "/var/log/pods/"
#define USER_PATIENCE_NS (20 * NS_PER_MSEC)

DEFINE_CLEANUP(DIR *, closedir);

int kernel_cgroup_open_root(void)
{
    /* In systemd's hybrid layout the controllers are v1, but every unit also has its place in a v2 tree. */
    static const char *const mounts[] = { "/sys/fs/cgroup", "/sys/fs/cgroup/unified" };

    for (size_t i = 0; i < ARRAY_LEN(mounts); i++) {
        struct statfs file_system;
        if (statfs(mounts[i], &file_system) < 0 || file_system.f_type != CGROUP2_SUPER_MAGIC)
            continue;
        int fd = open(mounts[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        return fd < 0 ? -errno : fd;
    }
    return -EMEDIUMTYPE;
}

void kernel_cgroup_close_root(int root_fd)
{
    (void)close(root_fd);
}

int kernel_cgroup_list(int root_fd, const char *path,
                       void (*visit)(const char *name, uint64_t id, void *context), void *context)
{
    CLEANUP(closep) int fd = openat(root_fd, *path ? path : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    CLEANUP(closedirp) DIR *directory = fd < 0 ? NULL : fdopendir(fd);

    if (!directory)
        return -errno;
    (void)take_fd(&fd);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(entry->d_name, entry->d_ino, context);
    }
    return 0;
}

int kernel_cgroup_read(int root_fd, const char *path, const char *file, char *text, size_t size)
{
    char whole[PATH_MAX];

    (void)snprintf(whole, sizeof(whole), "%s/%s", path, file);
    CLEANUP(closep) int fd = openat(root_fd, whole, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    if (length < 0)
        return -errno;
    text[length] = '\0';
    return 0;
}

int kernel_cgroup_owner(int root_fd, const char *path, uid_t *ret)
{
    struct stat status;

    if (fstatat(root_fd, path, &status, 0) < 0)
        return -errno;
    *ret = status.st_uid;
    return 0;
}

/* Only root may list the pods' directory, but anyone may read the links that lead into it. */
void kernel_list_pod_logs(void (*visit)(const char *name, void *context), void *context)
{
    CLEANUP(closedirp) DIR *pods = opendir(POD_LOGS);
    CLEANUP(closedirp) DIR *links = opendir("/var/log/containers");

    for (const struct dirent *entry; pods && (entry = readdir(pods));)
        visit(entry->d_name, context);
    for (const struct dirent *entry; links && (entry = readdir(links));) {
        char target[PATH_MAX] = "";

        if (readlinkat(dirfd(links), entry->d_name, target, sizeof(target) - 1) < 0)
            continue;
        /* It is DIRECTORY/NAMESPACE_POD_UID/CONTAINER/N.log, and podLogsDir can change the directory. */
        char *slash = strrchr(target, '/');
        for (int level = 0; level < 2 && slash; level++) {
            *slash = '\0';
            slash = strrchr(target, '/');
        }
        if (slash)
            visit(slash + 1, context);
    }
}

struct user_query {
    pthread_t thread;
    atomic_int n_owners; /* the thread may outlive its caller's interest */
    uid_t uid;
    char name[USER_NAME_SIZE];
};

static void let_go(struct user_query *query)
{
    if (--query->n_owners == 0)
        free(query);
}

static void *ask_user_database(void *context)
{
    struct user_query *query = context;
    struct passwd user, *found = NULL;
    char strings[16384];

    if (getpwuid_r(query->uid, &user, strings, sizeof(strings), &found) == 0 && found)
        (void)snprintf(query->name, sizeof(query->name), "%s", found->pw_name);
    let_go(query);
    return NULL;
}

static struct user_query *start_query(uid_t uid)
{
    CLEANUP(freep) struct user_query *query = calloc(1, sizeof(*query));

    if (!query)
        return NULL;
    query->uid = uid;
    query->n_owners = 2;
    return pthread_create(&query->thread, NULL, ask_user_database, query) == 0 ? TAKE_PTR(query) : NULL;
}

int kernel_user_name(struct user_query **pending, uid_t uid, char name[static USER_NAME_SIZE])
{
    struct timespec end = { 0 };

    /* An answer for another user has had its chance. */
    if (*pending && (*pending)->uid != uid && (*pending)->n_owners == 1)
        kernel_user_query_free(TAKE_PTR(*pending));
    const uint64_t patience_ns = *pending ? 0 : USER_PATIENCE_NS;
    if (!*pending && !(*pending = start_query(uid)))
        return -ENOMEM;
    (void)clock_gettime(CLOCK_REALTIME, &end);
    const uint64_t ns = (uint64_t)end.tv_nsec + patience_ns;
    end = (struct timespec){ end.tv_sec + (time_t)(ns / NS_PER_SEC), (long)(ns % NS_PER_SEC) };
    if ((*pending)->uid != uid || pthread_timedjoin_np((*pending)->thread, NULL, &end) != 0)
        return -EAGAIN;
    memcpy(name, (*pending)->name, USER_NAME_SIZE);
    let_go(TAKE_PTR(*pending));
    return *name ? 0 : -ENOENT;
}

void kernel_user_query_free(struct user_query *pending)
{
    if (!pending)
        return;
    (void)pthread_detach(pending->thread);
    let_go(pending);
}
