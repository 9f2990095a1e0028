#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "pmustatd/host/kernel_cgroup.h"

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

int kernel_cgroup_list(int root_fd, const char *path, void (*visit)(const char *name, void *context),
                       void *context)
{
    int fd = openat(root_fd, *path ? path : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -errno;

    DIR *directory = fdopendir(fd);
    if (!directory) {
        (void)close(fd);
        return -ENOMEM;
    }
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(entry->d_name, context);
    (void)closedir(directory);
    return 0;
}

void kernel_cgroup_close_root(int root_fd)
{
    (void)close(root_fd);
}
