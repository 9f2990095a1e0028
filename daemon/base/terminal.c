#include "pmustatd/base/terminal.h"

#include <stdio.h>

size_t control_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;

    if (bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] < 0xa0)
        return 2;
    return bytes[0] != 0 && (bytes[0] < ' ' || bytes[0] == 0x7f);
}

/* Writes the next character, or byte of one, and returns what follows. */
static const char *escape_next(const char *text, char **out)
{
    const size_t length = control_length(text);

    if (length == 0)
        *(*out)++ = *text;
    for (size_t i = 0; i < length; i++)
        *out += sprintf(*out, "\\x%02x", (unsigned char)text[i]);
    return text + (length ? length : 1);
}

void terminal_escape(const char *text, char *out)
{
    while (*text)
        text = escape_next(text, &out);
    *out = '\0';
}

void terminal_print(const char *text)
{
    while (*text) {
        char escaped[sizeof("\\xc2\\x9b")], *end = escaped;

        if (*text == '\t')
            *end++ = *text++;
        else
            text = escape_next(text, &end);
        (void)fwrite(escaped, 1, (size_t)(end - escaped), stdout);
    }
}
