/* terminal.h: users' text for a terminal, which would obey the control characters in it. */
#pragma once
#include <stddef.h>

/* The number of bytes of the control character that `text` starts with, or 0. Those from U+0080 to U+009F
 * count, since U+009B does what ESC [ does. */
size_t control_length(const char *text);

/* Writes each byte of a control character as \xNN. `out` needs four times the size of `text`. */
void terminal_escape(const char *text, char *out);
/* Likewise to stdout, but tabs stay. */
void terminal_print(const char *text);
