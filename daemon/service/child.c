#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "pmustatd/base/cleanup.h"
#include "pmustatd/base/descriptors.h"

int inheritance_open(struct inheritance *inheritance, const int *listeners, size_t n_listeners)
{
    CLEANUP(closep) int board_fd = memfd_create("pmustatd-board", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int fds[1 + CHANNEL_MAX_LISTENERS] = { board_fd }, pair[2];

    *inheritance = (struct inheritance){ .parcel_fd = -1, .n_fds = 1 + n_listeners };
    /* Were the child to shrink it, our next look would raise SIGBUS. */
    if (board_fd < 0 || ftruncate(board_fd, sizeof(struct channel_board)) < 0 ||
        fcntl(board_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        return -errno;
    void *board = mmap(NULL, sizeof(struct channel_board), PROT_READ | PROT_WRITE, MAP_SHARED, board_fd, 0);
    if (board == MAP_FAILED)
        return -errno;
    inheritance->board = board;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return -errno;
    inheritance->parcel_fd = pair[0];
    memcpy(fds + 1, listeners, n_listeners * sizeof(*listeners));
    int r = descriptors_send(pair[1], "+", fds, 1 + n_listeners);
    (void)close(pair[1]);
    return r;
}

void inheritance_release(struct inheritance *inheritance)
{
    closep(&inheritance->parcel_fd);
    if (inheritance->board)
        (void)munmap(inheritance->board, sizeof(*inheritance->board));
}

/* It runs the binary anew. A mere fork would know our addresses, and keep our BPF maps and a copy of our
 * heap. It inherits our blocked signals, so those that are sent to both of us are handled here alone. */
int child_start(pid_t *ret_pid)
{
    posix_spawn_file_actions_t actions;
    int pair[2];

    /* The binary may have file capabilities. */
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return -errno;
    (void)signal(SIGCHLD, SIG_DFL); /* were it ignored, the pid could be another's by the time of a kill */

    int code = posix_spawn_file_actions_init(&actions);
    if (code == 0 && (code = posix_spawn_file_actions_adddup2(&actions, pair[1], CHANNEL_FD)) == 0 &&
        (code = posix_spawn_file_actions_addclosefrom_np(&actions, CHANNEL_FD + 1)) == 0)
        code = posix_spawn(ret_pid, "/proc/self/exe", &actions, NULL, (char *[]){ HTTP_PROCESS_NAME, NULL },
                           environ);
    (void)posix_spawn_file_actions_destroy(&actions);
    (void)close(pair[1]);
    if (code != 0)
        (void)close(pair[0]);
    return code != 0 ? -code : pair[0];
}

int child_bequeath(int channel_fd, const struct inheritance *inheritance)
{
    int fds[1 + CHANNEL_MAX_LISTENERS];
    size_t n_fds = ARRAY_LEN(fds);
    char byte = 0;

    /* A peek copies the fds, and leaves the message for the next time. */
    (void)descriptors_receive(inheritance->parcel_fd, &byte, 1, MSG_PEEK, fds, &n_fds);
    int r = n_fds == inheritance->n_fds ? descriptors_send(channel_fd, "+", fds, n_fds) : -EMFILE;
    FOREACH(fd, fds, n_fds)
        closep(fd);
    return r;
}

void child_kill(pid_t pid)
{
    /* In a container, root may have had the right to make it nobody's, and yet lack CAP_KILL. */
    if (kill(pid, SIGKILL) < 0 && errno == EPERM && geteuid() == 0 && seteuid(HTTP_PROCESS_UID) == 0) {
        (void)kill(pid, SIGKILL);
        (void)!seteuid(0);
    }
}
