#include "fuzz/input.h"
#include "serve/headers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *text = input_text(data, size);

    assert(!header_prefers_openmetrics(text) || strcasestr(text, "application/openmetrics-text"));
    assert(!header_prefers_html(text) || strcasestr(text, "text/html"));
    assert(!header_allows_gzip(text) || strcasestr(text, "gzip") || strchr(text, '*'));
    return 0;
}
