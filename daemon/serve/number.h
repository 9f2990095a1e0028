/* number.h: a sample's value as text. With printf in its place, bench_scale takes 1.7 times as long to render
 * a page. No I/O. */
#pragma once
#include <stddef.h>

enum { NUMBER_MAX_LENGTH = 48 };

/* Writes a finite `value` so that strtod() gives exactly that value back. Adds no NUL.
 * Returns the length. */
size_t number_format(double value, char text[static NUMBER_MAX_LENGTH]);
