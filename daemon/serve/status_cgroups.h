/* status_cgroups.h: the status page's part on what each pattern and kind of `cgroups` matches. No I/O. */
#pragma once
#include "pmustatd/count/snapshot.h"

void status_add_cgroups(const struct snapshot *snapshot, bool as_html, struct buffer *out);
