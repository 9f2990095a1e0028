#include "pmustatd/host/softirqs.h"

#include <stdlib.h>
#include <string.h>

#include "pmustatd/host/kernel.h"

int softirqs_sum(char *text, size_t size, const struct cpulist *cpus, uint64_t *ret)
{
    uint64_t sum = 0;

    int r = kernel_read_text("/proc/softirqs", text, size);
    if (r < 0)
        return r;
    /* A head of "CPU0 CPU1 ...", and then lines of "NAME: COUNT COUNT ...". */
    char *at = text;
    char *const head = strsep(&at, "\n");
    while (at && (at = strchr(at, ':'))) {
        at++;
        for (char *column = head; (column = strchr(column, 'U'));) {
            const int cpu = (int)strtol(column + 1, &column, 10);
            const uint64_t count = strtoull(at, &at, 10);

            sum += cpulist_has(cpus, cpu) ? count : 0;
        }
    }
    *ret = sum;
    return 0;
}
