/* number.h: a sample's value as text, several times faster than printf. No I/O. */
#pragma once
#include <stddef.h>

enum { NUMBER_MAX_LENGTH = 48 };

/* Writes a finite `value` so that strtod() gives exactly that value back. Adds no NUL.
 * Returns the length. */
size_t number_format(double value, char text[static NUMBER_MAX_LENGTH]);
