/* drive.h: runs a monitor on the simulated host, and looks into its snapshots. Needs no test framework:
 * what cannot be meant, such as a config that does not load, aborts with a message.
 *
 * A query is a family's name, perhaps followed by labels: "pmu_flops_total cpu=0 precision=double".
 * It matches every series that has those labels. */
#pragma once
#include "pmustatd/count/monitor.h"
#include "sim/sim.h"

/* The caller owns the results. */
struct config *drive_config(const char *yaml);
struct monitor *drive_start(const char *yaml);
/* It has to succeed. */
void drive_reload(struct monitor *monitor, const char *yaml);

/* Moves the clock to the monitor's deadline, unless that has passed, and ticks. */
void drive_tick(struct monitor *monitor);
/* Lets `ns` pass, with every tick that is due in it. */
void drive_for(struct monitor *monitor, uint64_t ns);

/* Each takes a snapshot, as a scrape does. */
size_t drive_count(struct monitor *monitor, const char *query, ...) PRINTF_LIKE(2);
/* The sum of the matching series, or NAN if there is none. */
double drive_value(struct monitor *monitor, const char *query, ...) PRINTF_LIKE(2);
/* The `reason` of the metric's pmu_metric_available, or "" if there is no such series. */
const char *drive_reason(struct monitor *monitor, const char *metric);

/* Writes a series as the query that matches it. */
void drive_name(const struct sample_family *family, const struct sample *sample, char *name, size_t size);
/* Every series, on stderr, for whoever debugs a test. */
void drive_print(struct monitor *monitor);
