#include "status_cgroups.h"

#include "pmustatd/count/lookup.h"
#include "pmustatd/serve/escape.h"

void status_add_cgroups(const struct snapshot *snapshot, bool as_html, struct buffer *out)
{
    const struct sample_family matches = lookup_family(snapshot, "pmu_cgroup_matches");

    if (matches.n_samples > 0)
        buffer_add(out, as_html ? "<h2>Cgroups</h2>\n" : "\nCgroups\n");
    FOREACH(match, matches.samples, matches.n_samples) {
        CLEANUP(buffer_release) struct buffer text = { 0 };

        lookup_describe_match(snapshot, match, &text);
        if (as_html)
            buffer_add(out, match->value > 0 ? "<p>" : "<p class=warn>");
        else
            buffer_add(out, "  ");
        escape_append(out, buffer_text(&text), as_html ? ESCAPE_HTML : ESCAPE_TERMINAL);
        buffer_add(out, as_html ? "</p>\n" : "\n");
        out->failed |= text.failed;
    }
}
