#include "number.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

static size_t format_whole(uint64_t value, char *text)
{
    char digits[20];
    size_t start = sizeof(digits);

    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        digits[--start] = (char)('0' + pair % 10);
        digits[--start] = (char)('0' + pair / 10);
    }
    digits[--start] = (char)('0' + value % 10);
    if (value >= 10)
        digits[--start] = (char)('0' + value / 10);
    memcpy(text, digits + start, sizeof(digits) - start);
    return sizeof(digits) - start;
}

/* Steele and White's method, in fixed point: produce digits until what is left is too small to make the
 * text read as a neighbouring double. */
static size_t format_fraction(double value, char *text)
{
    int exponent = 0;
    const uint64_t mantissa = (uint64_t)(frexp(value, &exponent) * 0x1p53);
    /* Two extra bits hold the margin: half a step, or a quarter where the steps below are smaller. */
    const int point = 53 - exponent + 2;
    const uint128 one = (uint128)1 << point;
    uint128 margin = mantissa == UINT64_C(1) << 52 ? 1 : 2;
    uint128 rest = ((uint128)mantissa << 2) & (one - 1);

    for (size_t length = 0;;) {
        rest *= 10;
        margin *= 10;
        const int digit = (int)(rest >> point);
        rest &= one - 1;

        const bool may_round_down = rest<margin, may_round_up = rest + margin> one;
        const bool round_up = may_round_up && (!may_round_down || 2 * rest > one);
        text[length++] = (char)('0' + digit + round_up);
        if (may_round_down || may_round_up)
            return length;
    }
}

size_t number_format(double value, char text[static NUMBER_MAX_LENGTH])
{
    const double magnitude = fabs(value);
    size_t length = 0;

    assert(isfinite(value));
    if (magnitude >= 0x1p64 || (magnitude > 0 && magnitude < 0x1p-64))
        return (size_t)snprintf(text, NUMBER_MAX_LENGTH, "%.17g", value);

    const uint64_t whole = (uint64_t)magnitude;
    if (value < 0)
        text[length++] = '-';
    length += format_whole(whole, text + length);
    if ((double)whole == magnitude)
        return length;
    text[length++] = '.';
    return length + format_fraction(magnitude, text + length);
}
