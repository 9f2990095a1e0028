#include "fuzz/input.h"
#include "serve/headers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *text = input_text(data, size);
    char user[CREDENTIALS_MAX_LENGTH + 1];

    assert(!header_prefers_openmetrics(text) || strcasestr(text, "application/openmetrics-text"));
    assert(!header_prefers_html(text) || strcasestr(text, "text/html"));
    assert(!header_allows_gzip(text) || strcasestr(text, "gzip") || strchr(text, '*'));
    const char *password = header_basic_credentials(text, user);
    assert(!password || (password == user + strlen(user) + 1 && !strchr(user, ':')));
    (void)request_can_start_with((const char *)data, size);
    return 0;
}
