/* pages.h: the texts that are served, made from a snapshot. No I/O. */
#pragma once
#include "pmustatd/base/buffer.h"
#include "pmustatd/count/snapshot.h"
#include "pmustatd/serve/daemon_facts.h"

enum page { PAGE_PROMETHEUS, PAGE_OPENMETRICS, PAGE_STATUS_TEXT, PAGE_STATUS_HTML, N_PAGES };

/* Appends the whole page. Check out->failed. */
void page_render(enum page page, const struct snapshot *snapshot, const struct daemon_facts *facts,
                 struct buffer *out);
