/* cpu_files.h: the files of conf/cpus/, which cmake/cpus.cmake embeds. */
#pragma once
#include <stddef.h>

struct cpu_file {
    const char *name; /* without .yaml */
    const char *path; /* from the top of the source tree */
    const unsigned char *text;
    size_t length;
    const char *ids, *also_called; /* a CPU's keys of these names, as they stand in its text */
};

extern const struct cpu_file cpu_files[], pmu_files[];
extern const size_t n_cpu_files, n_pmu_files;
