#include "pmustatd/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(struct error *err, struct location where, const char *format, ...)
{
    struct error built = { "" };
    const size_t size = sizeof(built.message);

    if (where.file && where.line && where.column)
        (void)snprintf(built.message, size, "%s:%u:%u: ", where.file, where.line, where.column);
    else if (where.file && where.line)
        (void)snprintf(built.message, size, "%s:%u: ", where.file, where.line);
    else if (where.file)
        (void)snprintf(built.message, size, "%s: ", where.file);

    size_t used = strlen(built.message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(built.message + used, size - used, format, arguments);
    va_end(arguments);
    *err = built;
}
