#include "pmustatd/host/busy_time.h"

#include <ctype.h>
#include <string.h>

#include "pmustatd/base/cleanup.h"
#include "pmustatd/host/kernel.h"

/* The columns of /proc/stat. The time of guests is in USER and NICE too. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, GUEST, GUEST_NICE, N_COLUMNS };

int busy_time_read(char *text, size_t size, void (*visit)(int cpu, double seconds, void *context),
                   void *context)
{
    const double ticks_per_second = (double)sysconf(_SC_CLK_TCK);

    int r = kernel_read_text("/proc/stat", text, size);
    if (r < 0)
        return r;
    /* The first line is the sum. The last may be cut short, and so has no end. */
    for (char *at = text;
         (at = strstr(at, "\ncpu")) && isdigit((unsigned char)at[4]) && strchr(at + 1, '\n');) {
        const int cpu = (int)strtol(at + 4, &at, 10);
        double ticks[N_COLUMNS];

        for (size_t i = 0; i < N_COLUMNS; i++)
            ticks[i] = *at == ' ' ? (double)strtoull(at, &at, 10) : 0;
        visit(cpu,
              (ticks[USER] + ticks[NICE] + ticks[SYSTEM] - ticks[GUEST] - ticks[GUEST_NICE]) /
                  ticks_per_second,
              context);
    }
    return 0;
}
