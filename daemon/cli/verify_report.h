/* verify_report.h: judges what `pmustatd verify` has measured, and prints it as a table or as JSON. */
#pragma once
#include <jansson.h>

#include "pmustatd/host/machine.h"
#include "verify_measure.h"

struct verify_report {
    const struct machine *machine;
    json_t *json; /* NULL for a table, which is printed as it grows */
    bool out_of_memory;
    int cpu; /* of the last result */
    unsigned n_passed, n_missed, n_skipped, n_blocked;
    enum reason obstacle; /* why the last of the blocked or skipped loops was not measured */
    bool disturbed;       /* a loop that missed had shared its CPU */
};

int verify_report_start(struct verify_report *report, const struct machine *machine, bool as_json);
void verify_report_add(struct verify_report *report, int cpu, const struct verify_loop *loop,
                       const struct verify_result *result);
/* Returns the exit status. */
int verify_report_finish(struct verify_report *report);
void verify_report_release(struct verify_report *report);
