/* name_table.h: the built-in CPUs and event names. It holds no pointers, so it costs nothing until read. */
#pragma once
#include "pmustatd/host/machine.h"

enum cpu_vendor { VENDOR_UNKNOWN, VENDOR_INTEL, VENDOR_AMD, VENDOR_ARM, VENDOR_IBM };

/* One range of ids. A CPU can have several, which are adjacent. */
struct known_cpu {
    char name[20], directory[20];
    enum cpu_vendor vendor;
    uint32_t first_id, last_id;
};

/* The events of one kind of core. */
struct name_section {
    char directory[20];
    char pmu[12]; /* empty unless the CPU is a hybrid */
    uint32_t offset, length;
};

struct named_event {
    const char *name;
    uint64_t config, config1;
    uint32_t counters;       /* a mask of the general counters that can count it; 0 if not stated */
    const char *description; /* from a vendor catalog; otherwise NULL */
};

enum cpu_vendor cpu_vendor_of(const struct cpu_identity *identity);

/* Each returns NULL if there is none. Names match in any letter case. */
const struct known_cpu *known_cpu_at(size_t index);
const struct known_cpu *known_cpu_by_name(const char *name);
const struct known_cpu *known_cpu_by_identity(const struct cpu_identity *identity);
struct cpu_identity known_cpu_identity(const struct known_cpu *cpu);

const struct name_section *name_section_at(size_t index);
const struct name_section *name_section_find(const struct known_cpu *cpu, const char *pmu);

/* The name after `name`, or the first for NULL; NULL at the end. A NULL section is empty. */
const char *name_section_next(const struct name_section *section, const char *name);
/* `name` is a result of name_section_next(). */
struct named_event name_section_decode(const char *name);
bool name_section_lookup(const struct name_section *section, const char *name, struct named_event *ret);

#define NAME_SECTION_FOREACH(name, section)                                                                  \
    for (const char *name = name_section_next(section, NULL); name; /* NOLINT */                             \
         (name) = name_section_next(section, name))
