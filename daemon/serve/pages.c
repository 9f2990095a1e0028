#include "pmustatd/serve/pages.h"

#include "exposition.h"
#include "status.h"

void page_render(enum page page, const struct snapshot *snapshot, const struct daemon_facts *facts,
                 struct buffer *out)
{
    if (page == PAGE_STATUS_HTML)
        status_render_html(snapshot, facts->last_reload_successful, out);
    else if (page == PAGE_STATUS_TEXT)
        status_render_text(snapshot, facts->last_reload_successful, out);
    else
        exposition_render(snapshot, facts,
                          page == PAGE_OPENMETRICS ? EXPOSITION_OPENMETRICS : EXPOSITION_PROMETHEUS, out);
}
