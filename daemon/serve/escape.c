#include "pmustatd/serve/escape.h"

#include <string.h>
#include <unistr.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

static bool is_control(const unsigned char *character)
{
    return character[0] < ' ' || character[0] == 0x7f || (character[0] == 0xc2 && character[1] < 0xa0);
}

/* NULL if the character stands for itself. */
static const char *spelling(unsigned char character, enum escape where)
{
    const bool exposition = where == ESCAPE_QUOTED || where == ESCAPE_HELP, html = where == ESCAPE_HTML;

    switch (character) {
    case '\\':
        return exposition ? "\\\\" : NULL;
    case '\n':
        return exposition ? "\\n" : NULL;
    case '"':
        return where == ESCAPE_QUOTED ? "\\\"" : html ? "&quot;" : NULL;
    case '\'':
        return html ? "&#39;" : NULL;
    case '&':
        return html ? "&amp;" : NULL;
    case '<':
        return html ? "&lt;" : NULL;
    case '>':
        return html ? "&gt;" : NULL;
    default:
        return NULL;
    }
}

/* These stand for themselves everywhere, and are most of any page. */
static const bool is_common[256] = {
    [' '] = true, ['(' ... ';'] = true, ['A' ... 'Z'] = true, ['_' ... 'z'] = true
};

static bool is_plain(unsigned char character, enum escape where)
{
    return is_common[character] || (character >= ' ' && character < 0x7f && !spelling(character, where));
}

/* Returns the number of bytes that it has dealt with. */
static size_t append_character(struct buffer *out, const unsigned char *text, enum escape where)
{
    static const char hex[] = "0123456789abcdef";
    const bool for_people = where == ESCAPE_HTML || where == ESCAPE_TERMINAL;
    const int length = u8_strmblen(text);

    if (length < 0 || (for_people && is_control(text))) {
        buffer_add(out, REPLACEMENT_CHARACTER);
        buffer_append(out, (char[]){ hex[*text >> 4], hex[*text & 15] }, 2);
        return 1;
    }
    if (length == 3 && memcmp(text, REPLACEMENT_CHARACTER, 3) == 0)
        buffer_add(out, REPLACEMENT_CHARACTER);

    const char *spelt = spelling(*text, where);
    if (spelt)
        buffer_add(out, spelt);
    else
        buffer_append(out, text, (size_t)length);
    return (size_t)length;
}

void escape_append(struct buffer *out, const char *text, enum escape where)
{
    const unsigned char *next = (const unsigned char *)text;

    while (*next) {
        size_t n_plain = 0;
        while (is_plain(next[n_plain], where))
            n_plain++;
        buffer_append(out, next, n_plain);
        next += n_plain;
        if (*next)
            next += append_character(out, next, where);
    }
}
