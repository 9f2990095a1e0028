/* daemon_facts.h: what the daemon says of itself, beside a snapshot. */
#pragma once
#include <stdbool.h>

#include "pmustatd/host/process.h"

struct daemon_facts {
    bool last_reload_successful;
    struct process_usage usage;
    uint64_t n_dropped_log_lines;
    uint64_t n_http_restarts;
    uint64_t timestamp_ms; /* since 1970, to be written after each sample; 0 for none */
};
