/* busy_time.h: for how long each CPU has run the host's own tasks, by the scheduler's account. */
#pragma once
#include <stddef.h>

enum { BUSY_TIME_BYTES_PER_CPU = 240 };

/* Visits the online CPUs. `text` is room to read into: for all of them, and two more. Returns 0 or -errno. */
int busy_time_read(char *text, size_t size, void (*visit)(int cpu, double seconds, void *context),
                   void *context);
