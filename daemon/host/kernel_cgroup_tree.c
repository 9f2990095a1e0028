#include <fcntl.h>
#include <linux/magic.h>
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

bool kernel_cgroup_is_gone(int root_fd, const char *path)
{
    return faccessat(root_fd, path, F_OK, 0) < 0 && errno == ENOENT;
}

void kernel_cgroup_close_root(int root_fd)
{
    (void)close(root_fd);
}
