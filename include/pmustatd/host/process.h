/* process.h: what a process of the daemon uses, as the kernel tells it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A figure that cannot be had is NAN. */
struct process_usage {
    double cpu_seconds;
    double start_time_seconds; /* since 1970 */
    double resident_bytes, virtual_bytes;
    double shared_bytes; /* the part of `resident_bytes` that files back, such as libraries */
    double open_fds, max_fds;
};

/* Keeps what makes the next reading cheap. Its files stay readable when the process hides itself later. */
struct process_meter {
    int stat_fd, statm_fd, fd_directory;
    clockid_t cpu_clock;
    double start_time_seconds;
    double listed_fds;
    uint64_t next_listing_ns;
};

/* `pid` is this process or a child of it. */
void process_meter_open(struct process_meter *meter, pid_t pid);
void process_meter_close(struct process_meter *meter);

/* Before Linux 6.2, open files can only be counted one by one, so there `open_fds` is up to 10 s old. */
struct process_usage process_meter_read(struct process_meter *meter);
double process_meter_cpu_seconds(const struct process_meter *meter);
/* Whether it runs, or waits for a CPU or the disk. */
bool process_meter_is_at_work(const struct process_meter *meter);
