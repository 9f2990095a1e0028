#include "pmustatd/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "pmustatd/base/terminal.h"

enum { MAX_TEXT_BYTES = 2048, MAX_ESCAPED_BYTES = 4 * MAX_TEXT_BYTES };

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

static struct {
    int fd;
    bool never_waits, is_socket;
    bool in_mid_line;
    uint64_t n_dropped, n_reported;
} output = { .fd = STDERR_FILENO };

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

void log_never_wait(void)
{
    struct stat status;

    output.never_waits = true;
    if (fstat(STDERR_FILENO, &status) < 0)
        return;
    output.is_socket = S_ISSOCK(status.st_mode);
    if (!S_ISFIFO(status.st_mode) && !S_ISCHR(status.st_mode))
        return;
    /* O_NONBLOCK on stderr itself would be felt by all who share it, such as the shell. */
    const int fd = open("/proc/self/fd/2", O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0)
        output.fd = fd;
}

uint64_t log_n_dropped(void)
{
    return output.n_dropped;
}

static ssize_t write_some(const char *bytes, size_t length)
{
    if (!output.never_waits)
        return write(output.fd, bytes, length);
    if (output.is_socket)
        return send(output.fd, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);
    /* Another user's pipe cannot be opened anew. One that has room at all has room for a page. */
    if (poll(&(struct pollfd){ .fd = output.fd, .events = POLLOUT }, 1, 0) <= 0)
        return -1;
    return write(output.fd, bytes, length < PIPE_BUF ? length : PIPE_BUF);
}

/* Returns whether all of it was written. */
static bool write_line(enum log_level level, const char *text)
{
    char line[MAX_ESCAPED_BYTES + 16];
    const size_t length = (size_t)snprintf(line, sizeof(line), "%s%s%s%s\n", output.in_mid_line ? "\n" : "",
                                           to_journal ? levels[level].journal_prefix : levels[level].name,
                                           to_journal ? "" : ": ", text);

    for (size_t done = 0; done < length;) {
        const ssize_t n = write_some(line + done, length - done);

        if (n <= 0)
            return false;
        done += (size_t)n;
        output.in_mid_line = line[done - 1] != '\n';
    }
    return true;
}

static bool report_dropped_lines(void)
{
    char text[96];

    if (output.n_reported == output.n_dropped)
        return true;
    (void)snprintf(text, sizeof(text), "dropped %" PRIu64 " lines of this log, for which stderr had no room",
                   output.n_dropped - output.n_reported);
    if (!write_line(LOG_LEVEL_WARN, text))
        return false;
    output.n_reported = output.n_dropped;
    return true;
}

void log_message(enum log_level level, const char *format, ...)
{
    char text[MAX_TEXT_BYTES], line[MAX_ESCAPED_BYTES];

    if (level < threshold)
        return;

    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    terminal_escape(text, line);
    if (!report_dropped_lines() || !write_line(level, line))
        output.n_dropped++;
}

/* sd_journal_send() would wait for a journal that has stalled. */
static bool send_to_journal(const char *message, const char *fields)
{
    static const struct sockaddr_un address = { AF_UNIX, "/run/systemd/journal/socket" };
    CLEANUP(closep) int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    CLEANUP(freep) char *text = NULL;

    const int length = asprintf(&text, "%sPRIORITY=6\nSYSLOG_IDENTIFIER=pmustatd\nMESSAGE=%.*s\n", fields,
                                (int)strcspn(message, "\n"), message);
    if (length < 0)
        text = NULL;
    return text && fd >= 0 &&
           sendto(fd, text, (size_t)length, 0, (const struct sockaddr *)&address, sizeof(address)) == length;
}

void log_record(const char *message, const char *fields)
{
    if (threshold <= LOG_LEVEL_INFO && !(to_journal && send_to_journal(message, fields)))
        log_info("%s", message);
}
