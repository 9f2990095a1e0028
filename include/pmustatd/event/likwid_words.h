/* likwid_words.h: what LIKWID's names of CPUs, units and events stand for, from conf/likwid.yaml. */
#pragma once
#include "pmustatd/base/yaml_tree.h"

struct likwid_words {
    const struct tree_node *root;
    const char *cpu; /* the name of the CPU that the questions are about */
};

struct likwid_unit {
    const char *pmu;
    const char *prefix; /* of the vendor's names for its events; may be empty */
    unsigned n_boxes;   /* so many are all of them; 0 where LIKWID does not number them */
    bool wide_umask;    /* MATCH0 holds the umask's upper bits */
};

/* The arena owns everything that comes from *ret. */
int likwid_words_load(struct arena *arena, const char *cpu, struct likwid_words *ret, struct error *err);

/* Each gives NULL or false for a word that is not listed. Letter case is ignored. */
const char *likwid_words_cpu_of(const struct likwid_words *words, const char *directory);
const char *likwid_words_event(const struct likwid_words *words, const char *name);
bool likwid_words_unit(const struct likwid_words *words, const char *name, struct likwid_unit *ret);

/* The length of the unit's name in a counter's, such as MBOX in MBOX3C0 or M2M in M2M1C0. */
size_t likwid_unit_length(const char *counter);
