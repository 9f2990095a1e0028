#include "catalog_reader.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

enum { MAX_LINE_BYTES = 1000 };

void catalog_reader_release(struct catalog_reader *reader)
{
    json_decref(reader->standard);
    arena_release(&reader->scratch);
}

const char *catalog_copy_line(struct arena *arena, const char *text)
{
    size_t length = strnlen(text, MAX_LINE_BYTES);

    while (length > 0 && ((unsigned char)text[length] & 0xc0) == 0x80) /* not inside a UTF-8 character */
        length--;
    char *copy = arena_strndup(arena, text, length);
    for (char *c = copy; c && *c; c++)
        *c = iscntrl((unsigned char)*c) ? ' ' : *c;
    return copy;
}
