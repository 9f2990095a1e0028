/* The counting process's end of the channel, with the test as an HTTP process that misbehaves. */
#include <string.h>
#include <sys/socket.h>

#include "service/answers.h"
#include "sim/sim.h"
#include "unit/support/suite.h"

enum { PAGE_BYTES = 4 * 1024 * 1024 };

struct channel_rig {
    sd_event *loop;
    struct offer offer;
    struct answers answers;
    int fd;
};

static void rig_open(struct channel_rig *rig)
{
    struct shared_text *page = shared_text_new();
    int pair[2];

    sim_boot(&(struct sim_host){ .n_cpus = 1 });
    for (uint32_t i = 0; i < PAGE_BYTES / sizeof(i); i++)
        buffer_append(&page->buffer, &i, sizeof(i));
    *rig = (struct channel_rig){ .offer.publisher.public_pages = { page }, .answers.offer = &rig->offer };
    ck_assert_int_ge(sd_event_new(&rig->loop), 0);
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    ck_assert_int_ge(answers_open(&rig->answers, rig->loop, pair[0]), 0);
    rig->fd = pair[1];
}

static void rig_close(struct channel_rig *rig)
{
    answers_close(&rig->answers);
    publisher_release(&rig->offer.publisher);
    (void)sd_event_unref(rig->loop);
    closep(&rig->fd);
}

static void settle(const struct channel_rig *rig)
{
    while (sd_event_run(rig->loop, 0) > 0)
        ;
}

static const struct {
    struct channel_question question;
    size_t length;
} bad_questions[] = {
    { { CHANNEL_FAILURE + 1, 0, "" }, sizeof(struct channel_question) },
    { { UINT32_MAX, 0, "" }, sizeof(struct channel_question) },
    { { CHANNEL_PUBLIC_PAGE, N_PAGES, "" }, sizeof(struct channel_question) },
    { { CHANNEL_FRESH_PAGE, UINT32_MAX, "" }, sizeof(struct channel_question) },
    { { CHANNEL_READINESS, 0, "" }, sizeof(struct channel_question) - 1 },
};

START_TEST(a_bad_question_ends_it_unanswered)
{
    CLEANUP(rig_close) struct channel_rig rig;
    char byte = 0;

    rig_open(&rig);
    ck_assert_int_gt(send(rig.fd, &bad_questions[_i].question, bad_questions[_i].length, 0), 0);
    settle(&rig);
    ck_assert(rig.answers.ended && *rig.answers.failure);
    ck_assert_int_eq(recv(rig.fd, &byte, 1, MSG_DONTWAIT), -1);
}
END_TEST

START_TEST(a_text_without_an_end_is_cut)
{
    CLEANUP(rig_close) struct channel_rig rig;
    struct channel_question question = { .topic = CHANNEL_FAILURE };

    rig_open(&rig);
    memset(question.text, 'x', sizeof(question.text));
    ck_assert_int_gt(send(rig.fd, &question, sizeof(question), 0), 0);
    settle(&rig);
    ck_assert_uint_eq(strlen(rig.answers.failure), sizeof(question.text) - 1);
}
END_TEST

START_TEST(questions_whose_answers_are_not_read_neither_block_nor_pile_up)
{
    CLEANUP(rig_close) struct channel_rig rig;
    const struct channel_question question = { .topic = CHANNEL_PUBLIC_PAGE };
    const size_t size = sizeof(struct channel_answer) + PAGE_BYTES;
    CLEANUP(freep) char *received = malloc(size);

    rig_open(&rig);
    for (int i = 0; i < 10; i++)
        ck_assert_int_gt(send(rig.fd, &question, sizeof(question), 0), 0);
    settle(&rig);
    const struct shared_text *page = rig.offer.publisher.public_pages[0];
    ck_assert_uint_eq(page->n_references, 2);
    ck_assert(!rig.answers.ended && !answers_are_owed(&rig.answers));

    for (size_t done = 0; done < size; settle(&rig)) {
        const ssize_t n = recv(rig.fd, received + done, size - done, MSG_DONTWAIT);
        done += n > 0 ? (size_t)n : 0;
    }
    ck_assert_mem_eq(received + sizeof(struct channel_answer), page->buffer.data, PAGE_BYTES);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_bad_question_ends_it_unanswered, 0, ARRAY_LEN(bad_questions));
    tcase_add_test(tests, a_text_without_an_end_is_cut);
    tcase_add_test(tests, questions_whose_answers_are_not_read_neither_block_nor_pile_up);
}
