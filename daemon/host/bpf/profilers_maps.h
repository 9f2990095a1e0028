/* profilers_maps.h: what profilers.bpf.c and its loader exchange. */
#pragma once
#include "pmustatd/host/counter_user.h"

enum {
    PROFILERS_MAX_PMUS = 8,
    PROFILERS_MASK_WORDS = 128,
};

struct profilers_settings {
    __u32 pmu_types[PROFILERS_MAX_PMUS]; /* the unused ones are 0, which no PMU has */
    __u32 n_mask_words;                  /* as many as the possible CPUs take */
    __u32 cpu_events;
    __u64 watched[PROFILERS_MASK_WORDS];
};

/* The iterator writes only the first `n_mask_words` of `cpus`. */
struct profilers_record {
    struct counter_user user;
    __u64 cpus[PROFILERS_MASK_WORDS];
};
