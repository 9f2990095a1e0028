#include "pmustatd/base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
    const char *name, *journal_prefix;
} levels[] = {
    [LOG_LEVEL_DEBUG] = { "debug", "<7>" },
    [LOG_LEVEL_INFO] = { "info", "<6>" },
    [LOG_LEVEL_WARN] = { "warn", "<4>" },
    [LOG_LEVEL_ERROR] = { "error", "<3>" },
};

static enum log_level threshold = LOG_LEVEL_INFO;
static bool to_journal;

int log_level_parse(const char *text, enum log_level *ret)
{
    for (size_t i = 0; i < ARRAY_LEN(levels); i++) {
        if (strcasecmp(text, levels[i].name) == 0) {
            *ret = (enum log_level)i;
            return 0;
        }
    }
    return -EINVAL;
}

/* The variable is inherited by children whose stderr goes elsewhere, so its presence is not enough. */
static bool stderr_is_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    char own[64];

    if (!stream || fstat(STDERR_FILENO, &status) < 0)
        return false;
    (void)snprintf(own, sizeof(own), "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(own, stream) == 0;
}

void log_setup(enum log_level level)
{
    threshold = level;
    to_journal = stderr_is_journal();
}

void log_message(enum log_level level, const char *format, ...)
{
    char text[2048], line[4 * sizeof(text)];
    size_t length = 0;

    if (level < threshold)
        return;

    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == 0x7f)
            length += (size_t)sprintf(line + length, "\\x%02x", *c);
        else
            line[length++] = (char)*c;
    }
    if (to_journal)
        (void)fprintf(stderr, "%s%.*s\n", levels[level].journal_prefix, (int)length, line);
    else
        (void)fprintf(stderr, "%s: %.*s\n", levels[level].name, (int)length, line);
}
