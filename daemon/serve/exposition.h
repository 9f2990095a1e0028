/* exposition.h: the text of /metrics. No I/O. */
#pragma once
#include "pmustatd/count/snapshot.h"
#include "pmustatd/serve/daemon_facts.h"

enum exposition_format { EXPOSITION_PROMETHEUS, EXPOSITION_OPENMETRICS };

/* Appends a whole reply. Check out->failed. */
void exposition_render(const struct snapshot *snapshot, const struct daemon_facts *facts,
                       enum exposition_format format, struct buffer *out);
