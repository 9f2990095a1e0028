#include "answers.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "pmustatd/base/log.h"
#include "pmustatd/host/kernel.h"

#define READINESS_LIFETIME_NS (100 * NS_PER_MSEC)

/* Both are well above what an honest HTTP process needs. They bound what another can cost us. */
enum { MAX_TURNS = 500, TURN_INTERVAL_USEC = 100 * 1000 };
enum { MAX_WARNINGS = 20, WARNING_INTERVAL_SECONDS = 5 };

static void end(struct answers *answers, const char *failure)
{
    (void)snprintf(answers->failure, sizeof(answers->failure), "%s", failure);
    answers->ended = true;
    (void)sd_event_source_set_enabled(answers->source, SD_EVENT_OFF);
}

static struct shared_text *copy_of(const struct buffer *bytes)
{
    struct shared_text *copy = shared_text_new();

    if (copy && bytes)
        buffer_append(&copy->buffer, bytes->data, bytes->length);
    return copy && copy->buffer.failed ? shared_text_unref(copy) : copy;
}

static void prepare_answer(struct answers *answers, const struct channel_question *question)
{
    struct offer *offer = answers->offer;
    struct channel_answer *head = &answers->head;

    *head = (struct channel_answer){ 0 };
    switch (question->page < N_PAGES ? question->topic : UINT32_MAX) {
    case CHANNEL_WEB_CONFIG:
        answers->body = copy_of(offer->web ? &offer->web->sources : NULL);
        break;
    case CHANNEL_TRUSTED_USERS:
        answers->body = copy_of(&offer->trusted_users.ranges);
        break;
    case CHANNEL_READINESS:
        *head = (struct channel_answer){ offer->ready, answers->progress_ns + READINESS_LIFETIME_NS, 0 };
        break;
    case CHANNEL_FRESH_PAGE:
    case CHANNEL_PUBLIC_PAGE:
        answers->body = publisher_page(&offer->publisher, question->page,
                                       question->topic == CHANNEL_FRESH_PAGE, &head->expires_ns);
        break;
    case CHANNEL_SERVING:
        answers->serving = true;
        break;
    case CHANNEL_WARNING:
        if (rate_limit_take(&answers->warnings, answers->progress_ns))
            log_warn("the HTTP process: %s", question->text);
        break;
    case CHANNEL_FAILURE:
        end(answers, question->text);
        return;
    default:
        end(answers, "it asked what it may not");
        return;
    }
    if (answers->body) {
        head->ok = true;
        head->length = answers->body->buffer.length;
    }
    answers->n_unsent = sizeof(*head) + head->length;
}

static void read_question(struct answers *answers, int fd)
{
    struct channel_question question;
    const ssize_t length = recv(fd, &question, sizeof(question), MSG_DONTWAIT);

    if (length < 0 && errno == EAGAIN)
        return;
    /* The kernel does not split a message as small as this. */
    if (length != sizeof(question)) {
        end(answers, length > 0 ? "it sent a part of a question" : "");
        return;
    }
    question.text[sizeof(question.text) - 1] = '\0';
    answers->progress_ns = kernel_now_ns();
    prepare_answer(answers, &question);
}

static void send_answer(struct answers *answers, int fd)
{
    const size_t length = answers->head.length;
    const size_t head_left = answers->n_unsent > length ? answers->n_unsent - length : 0;
    const size_t body_left = answers->n_unsent - head_left;
    struct iovec parts[] = {
        { (char *)(&answers->head + 1) - head_left, head_left },
        { body_left ? answers->body->buffer.data + length - body_left : NULL, body_left },
    };
    const ssize_t n_sent = sendmsg(fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = ARRAY_LEN(parts) },
                                   MSG_DONTWAIT | MSG_NOSIGNAL);

    if (n_sent < 0 && errno != EAGAIN) {
        end(answers, "");
        return;
    }
    if (n_sent > 0) {
        answers->n_unsent -= (size_t)n_sent;
        answers->progress_ns = kernel_now_ns();
    }
    if (answers->n_unsent == 0)
        answers->body = shared_text_unref(answers->body);
    (void)sd_event_source_set_io_events(answers->source, answers->n_unsent ? EPOLLOUT : EPOLLIN);
}

static int on_channel(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct answers *answers = context;

    (void)source;
    (void)events;
    if (answers->n_unsent == 0)
        read_question(answers, fd);
    if (answers->n_unsent > 0)
        send_answer(answers, fd);
    return 0;
}

int answers_open(struct answers *answers, sd_event *loop, int fd)
{
    *answers = (struct answers){
        .offer = answers->offer,
        .warnings = { WARNING_INTERVAL_SECONDS * NS_PER_SEC, MAX_WARNINGS, answers->warnings.full_ns },
        .progress_ns = kernel_now_ns(),
    };
    int r = sd_event_add_io(loop, &answers->source, fd, EPOLLIN, on_channel, answers);
    if (r < 0) {
        (void)close(fd);
        return r;
    }
    (void)sd_event_source_set_io_fd_own(answers->source, true);
    return sd_event_source_set_ratelimit(answers->source, TURN_INTERVAL_USEC, MAX_TURNS);
}

void answers_close(struct answers *answers)
{
    answers->source = sd_event_source_disable_unref(answers->source);
    answers->body = shared_text_unref(answers->body);
}

bool answers_are_owed(const struct answers *answers)
{
    struct pollfd channel = { sd_event_source_get_io_fd(answers->source),
                              answers->n_unsent ? POLLOUT : POLLIN, 0 };

    return poll(&channel, 1, 0) > 0;
}
