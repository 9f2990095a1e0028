/* cpu_index.h: finds a CPU's file by its name or by its identity, without parsing any. */
#pragma once
#include "cpu_files.h"
#include "pmustatd/host/machine.h"

enum cpu_vendor { VENDOR_UNKNOWN, VENDOR_INTEL, VENDOR_AMD, VENDOR_ARM, VENDOR_IBM };

enum cpu_vendor cpu_vendor_of(const struct cpu_identity *identity);

/* Each returns NULL if there is none. Names match in any letter case, and one that several CPUs are also
 * called stands for the first of them. */
const struct cpu_file *cpu_file_by_name(const char *name);
const struct cpu_file *cpu_file_by_identity(const struct cpu_identity *identity);
bool cpu_file_is_called(const struct cpu_file *file, const char *name);

/* One entry of `ids`. */
struct cpu_id_range {
    enum cpu_vendor vendor;
    uint32_t first, last;
};

/* Reads the entry at *text and moves on to the next. Returns false at the end, and at a malformed entry. */
bool cpu_id_range_next(const char **text, struct cpu_id_range *ret);

/* The first CPU that the file's `ids` cover. */
struct cpu_identity cpu_file_identity(const struct cpu_file *file);
