/* lookup.h: finds samples in a snapshot, be it the daemon's own or one read back from its text. No I/O. */
#pragma once
#include "pmustatd/count/snapshot.h"

/* One without samples if there is none. */
struct sample_family lookup_family(const struct snapshot *snapshot, const char *name);
/* Among its place and its labels. Empty if it has no such label. */
const char *lookup_label(const struct sample *sample, const char *name);
/* The first that has the labels, or NULL. */
const struct sample *lookup_sample(const struct snapshot *snapshot, const char *family, struct labels labels);

/* For a sample of pmu_cgroup_matches: appends, as raw text, the pattern or kind, and what it matches. */
void lookup_describe_match(const struct snapshot *snapshot, const struct sample *match, struct buffer *out);
