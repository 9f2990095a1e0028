/* Numbers, escapes and request headers. */
#include <math.h>
#include <string.h>

#include "pmustatd/serve/escape.h"
#include "serve/headers.h"
#include "serve/number.h"
#include "sim/random.h"
#include "unit/support/suite.h"

START_TEST(a_number_reads_back_as_itself)
{
    uint64_t random = 1;

    for (int i = 0; i < 200000; i++) {
        const double fraction =
            ldexp((double)(random_next(&random) >> 11), (int)(random_next(&random) % 200) - 150);
        const double value = (i % 2 ? fraction : floor(fraction)) * (i % 7 ? 1 : -1);
        char text[NUMBER_MAX_LENGTH + 1];

        text[number_format(value, text)] = '\0';
        if (strtod(text, NULL) != value)
            ck_abort_msg("%.17g became %s", value, text);
    }
}
END_TEST

static const struct {
    enum escape where;
    const char *text, *escaped;
} texts[] = {
    { ESCAPE_QUOTED, "a\"b\\c\nd", "a\\\"b\\\\c\\nd" },
    { ESCAPE_HELP, "a\"b\\c\nd", "a\"b\\\\c\\nd" },
    { ESCAPE_QUOTED, "\u00e9\xff", "\u00e9\ufffdff" },
    { ESCAPE_QUOTED, "\ufffdff", "\ufffd\ufffdff" },
    { ESCAPE_QUOTED, "\xc0\x80", "\ufffdc0\ufffd80" },             /* overlong */
    { ESCAPE_QUOTED, "\xed\xa0\x80", "\ufffded\ufffda0\ufffd80" }, /* a surrogate */
    { ESCAPE_QUOTED, "\xe2\x82", "\ufffde2\ufffd82" },             /* cut short */
    { ESCAPE_HTML, "<&>", "&lt;&amp;&gt;" },
    { ESCAPE_HTML, " !\"#%&'(9:;<=>?@AZ[\\]^_`az{~", " !&quot;#%&amp;&#39;(9:;&lt;=&gt;?@AZ[\\]^_`az{~" },
    { ESCAPE_TERMINAL, "\x1b[2J\n", "\ufffd1b[2J\ufffd0a" },
};

START_TEST(escapes)
{
    CLEANUP(buffer_release) struct buffer out = { 0 };

    escape_append(&out, texts[_i].text, texts[_i].where);
    ck_assert_str_eq(buffer_text(&out), texts[_i].escaped);
}
END_TEST

static const struct {
    bool (*wants)(const char *header);
    const char *header;
    bool result;
} headers[] = {
    { header_prefers_openmetrics, NULL, false },
    { header_prefers_openmetrics, "*/*", false },
    { header_prefers_openmetrics,
      "application/openmetrics-text;version=1.0.0;q=0.5,text/plain;version=0.0.4;q=0.3", true },
    { header_prefers_openmetrics, "application/openmetrics-text; q=0.2, text/plain", false },
    { header_prefers_openmetrics, "application/openmetrics-text;version=2.0.0", false },
    { header_prefers_html, "text/html,application/xhtml+xml,*/*;q=0.8", true },
    { header_prefers_html, "*/*", false },
    { header_prefers_html, "text/html;q=0", false },
    { header_allows_gzip, "deflate, GZIP", true },
    { header_allows_gzip, "*, gzip;q=0", false },
    { header_allows_gzip, "identity", false },
};

START_TEST(negotiates)
{
    ck_assert_int_eq(headers[_i].wants(headers[_i].header), headers[_i].result);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_number_reads_back_as_itself);
    tcase_add_loop_test(tests, escapes, 0, ARRAY_LEN(texts));
    tcase_add_loop_test(tests, negotiates, 0, ARRAY_LEN(headers));
}
