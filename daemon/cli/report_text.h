/* report_text.h: a cgroup's summary, for a terminal. No I/O. */
#pragma once
#include "pmustatd/count/summary.h"

/* Why the summary lacks a preset of the cgroups: a reason's name, "not_configured" or "not_counted". */
const char *report_why_absent(const struct snapshot *snapshot, const char *preset);
void report_render(const struct snapshot *snapshot, const struct summary *summary, struct buffer *out);
