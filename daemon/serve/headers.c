#include "headers.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { QUALITY_UNLISTED = -1, QUALITY_FULL = 1000 };

struct header_piece {
    const char *start, *end;
};

static struct header_piece trim(struct header_piece span, const char *unwanted)
{
    while (span.start < span.end && strchr(unwanted, span.start[0]))
        span.start++;
    while (span.start < span.end && strchr(unwanted, span.end[-1]))
        span.end--;
    return span;
}

/* Takes from `rest` what comes before the next separator that is not in a quoted string. */
static struct header_piece take_until(struct header_piece *rest, char separator)
{
    struct header_piece part = { rest->start, rest->start };

    for (bool quoted = false; part.end < rest->end && (quoted || *part.end != separator); part.end++) {
        if (*part.end == '"')
            quoted = !quoted;
        else if (quoted && *part.end == '\\' && part.end + 1 < rest->end)
            part.end++;
    }
    rest->start = part.end < rest->end ? part.end + 1 : rest->end;
    return trim(part, " \t");
}

static bool span_is(struct header_piece span, const char *word)
{
    const size_t length = (size_t)(span.end - span.start);
    return length == strlen(word) && strncasecmp(span.start, word, length) == 0;
}

/* In thousandths, which is all the precision that RFC 9110 allows. What is not a number counts as 0. */
static int parse_quality(struct header_piece text)
{
    const struct header_piece whole = take_until(&text, '.');
    int quality = 0;

    if (span_is(whole, "1"))
        return QUALITY_FULL;
    if (!span_is(whole, "0") && !span_is(whole, ""))
        return 0;
    for (int weight = 100; text.start < text.end && isdigit((unsigned char)*text.start); weight /= 10)
        quality += weight * (*text.start++ - '0');
    return quality;
}

/* The best quality with which a header lists `name`, leaving out entries for another version. */
static int quality_of(const char *header, const char *name, const char *version)
{
    int best = QUALITY_UNLISTED;

    if (!header)
        return best;
    for (struct header_piece rest = { header, header + strlen(header) }; rest.start < rest.end;) {
        struct header_piece entry = take_until(&rest, ',');
        bool matches = span_is(take_until(&entry, ';'), name);
        int quality = QUALITY_FULL;

        while (matches && entry.start < entry.end) {
            struct header_piece parameter = take_until(&entry, ';');
            const struct header_piece key = take_until(&parameter, '='), value = trim(parameter, " \t\"");
            if (span_is(key, "q"))
                quality = parse_quality(value);
            else if (version && span_is(key, "version"))
                matches = span_is(value, version);
        }
        if (matches && quality > best)
            best = quality;
    }
    return best;
}

static bool beats_plain_text(const char *accept, int quality, const char *text_version)
{
    if (quality <= 0)
        return false;

    int text = quality_of(accept, "text/plain", text_version);
    if (text == QUALITY_UNLISTED)
        text = quality_of(accept, "text/*", NULL);
    if (text == QUALITY_UNLISTED)
        text = quality_of(accept, "*/*", NULL);
    return quality >= text;
}

bool header_prefers_openmetrics(const char *accept)
{
    return beats_plain_text(accept, quality_of(accept, "application/openmetrics-text", "1.0.0"), "0.0.4");
}

bool header_prefers_html(const char *accept)
{
    return beats_plain_text(accept, quality_of(accept, "text/html", NULL), NULL);
}

bool header_allows_gzip(const char *accept_encoding)
{
    int gzip = quality_of(accept_encoding, "gzip", NULL);

    if (gzip == QUALITY_UNLISTED)
        gzip = quality_of(accept_encoding, "*", NULL);
    return gzip > 0 && gzip >= quality_of(accept_encoding, "identity", NULL);
}
