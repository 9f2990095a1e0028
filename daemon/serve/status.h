/* status.h: the status page, as HTML and as text. No I/O. */
#pragma once
#include "pmustatd/base/buffer.h"
#include "pmustatd/count/snapshot.h"

/* Each appends a whole page. Check out->failed. */
void status_render_html(const struct snapshot *snapshot, bool last_reload_successful, struct buffer *out);
void status_render_text(const struct snapshot *snapshot, bool last_reload_successful, struct buffer *out);

/* The rest is what the two share, in status_rows.c. */

enum { N_CATEGORIES = 5 };

struct category {
    const char *label, *title;
    char letter;
};

extern const struct category status_categories[N_CATEGORIES];

/* One CPU, or whatever `aggregate` names. A figure that is not measured is NAN. */
struct status_row {
    const struct labels *place;
    long id;
    double ipc, flops, shares[N_CATEGORIES];
};

struct status_rows {
    struct status_row *rows; /* by id */
    size_t n;
    bool has_ipc, has_flops, has_share[N_CATEGORIES], has_topdown;
    double max_ipc, max_flops;
};

/* Returns 0 or -ENOMEM. */
int status_rows_make(const struct snapshot *snapshot, struct status_rows *ret);
void status_rows_release(struct status_rows *rows);

/* Each writes raw text, which is yet to be escaped. */
enum { STATUS_TEXT_SIZE = 320 };
const char *status_row_name(const struct status_row *row, char text[static STATUS_TEXT_SIZE]);
const char *status_cpu_summary(const struct snapshot *snapshot, char text[static STATUS_TEXT_SIZE]);
/* As in "12.3 G", or "-". */
const char *status_si(double value, char text[static STATUS_TEXT_SIZE]);

#define STATUS_RELOAD_FAILED "The last reload failed, and the old config goes on. The log says why."
#define STATUS_NO_ROWS "No IPC, FLOPS or top-down to show. The other metrics are at /metrics."
#define STATUS_DASH "A dash is a figure that was not measured, or a ratio of a CPU that was idle."
