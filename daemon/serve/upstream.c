#include "upstream.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "pmustatd/base/descriptors.h"
#include "pmustatd/host/kernel.h"

size_t upstream_open(struct upstream *upstream, int listeners[static CHANNEL_MAX_LISTENERS])
{
    int fds[1 + CHANNEL_MAX_LISTENERS];
    size_t n_fds = ARRAY_LEN(fds);
    char byte = 0;

    if (descriptors_receive(CHANNEL_FD, &byte, 1, 0, fds, &n_fds) != 1 || n_fds < 2)
        _exit(EXIT_FAILURE);
    upstream->board = mmap(NULL, sizeof(*upstream->board), PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);
    if (upstream->board == MAP_FAILED)
        _exit(EXIT_FAILURE);
    (void)close(fds[0]);
    memcpy(listeners, fds + 1, (n_fds - 1) * sizeof(*fds));
    return n_fds - 1;
}

void upstream_show_life(struct upstream *upstream)
{
    upstream->board->alive_ns = kernel_now_ns();
}

static void receive(struct upstream *upstream, void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t n = TEMP_FAILURE_RETRY(recv(CHANNEL_FD, (char *)bytes + done, length - done, 0));

        if (n <= 0)
            _exit(EXIT_SUCCESS);
        done += (size_t)n;
        upstream_show_life(upstream);
    }
}

static struct channel_answer exchange(struct upstream *upstream, const struct channel_question *question)
{
    struct channel_answer answer;

    if (TEMP_FAILURE_RETRY(send(CHANNEL_FD, question, sizeof(*question), MSG_NOSIGNAL)) < 0)
        _exit(EXIT_SUCCESS);
    /* A wait in recv() would be woken for nothing when the question is read. */
    (void)poll(&(struct pollfd){ .fd = CHANNEL_FD, .events = POLLIN }, 1, -1);
    receive(upstream, &answer, sizeof(answer));
    return answer;
}

struct channel_answer upstream_ask(struct upstream *upstream, enum channel_topic topic, unsigned page,
                                   struct buffer *out)
{
    struct channel_answer answer = exchange(upstream, &(struct channel_question){ topic, page, "" });

    if (buffer_reserve(out, answer.length)) {
        receive(upstream, out->data + out->length, answer.length);
        out->length += answer.length;
        out->data[out->length] = '\0';
        return answer;
    }
    char discarded[4096];
    for (size_t left = answer.length; left > 0; left -= MIN(left, sizeof(discarded)))
        receive(upstream, discarded, MIN(left, sizeof(discarded)));
    return (struct channel_answer){ .ok = false };
}

void upstream_announce_serving(struct upstream *upstream)
{
    (void)exchange(upstream, &(struct channel_question){ .topic = CHANNEL_SERVING });
}

void upstream_warn(struct upstream *upstream, const char *format, ...)
{
    struct channel_question question = { .topic = CHANNEL_WARNING };
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(question.text, sizeof(question.text), format, arguments);
    va_end(arguments);
    (void)exchange(upstream, &question);
}

void upstream_fail(struct upstream *upstream, const char *message)
{
    struct channel_question question = { .topic = CHANNEL_FAILURE };

    memcpy(question.text, message, strnlen(message, sizeof(question.text) - 1));
    (void)exchange(upstream, &question);
    _exit(EXIT_FAILURE);
}
