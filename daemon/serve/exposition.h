/* exposition.h: the text of /metrics. No I/O. */
#pragma once
#include "pmustatd/count/snapshot.h"
#include "pmustatd/host/process.h"

enum exposition_format { EXPOSITION_PROMETHEUS, EXPOSITION_OPENMETRICS };

/* What the daemon says of itself, beside the snapshot. */
struct daemon_facts {
    bool last_reload_successful;
    struct process_usage usage;
};

/* Appends a whole reply. Check out->failed. */
void exposition_render(const struct snapshot *snapshot, const struct daemon_facts *facts,
                       enum exposition_format format, struct buffer *out);
