/* process.h: what this process uses, for the process_* metrics. */
#pragma once
#include <stdint.h>

/* A figure that cannot be had is NAN. */
struct process_usage {
    double cpu_seconds;
    double start_time_seconds; /* since 1970 */
    double resident_bytes, virtual_bytes;
    double open_fds, max_fds;
};

/* Keeps what makes the next reading cheap. */
struct process_meter {
    int statm_fd, fd_directory;
    double start_time_seconds;
    double listed_fds;
    uint64_t next_listing_ns;
};

void process_meter_open(struct process_meter *meter);
void process_meter_close(struct process_meter *meter);

/* Before Linux 6.2, open files can only be counted one by one, so there `open_fds` is up to 10 s old. */
struct process_usage process_meter_read(struct process_meter *meter);
