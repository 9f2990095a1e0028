/* The parts of an estimate that no simulated workload brings out: the estimator and the copies, by
 * themselves. */
#include "count/copies.h"
#include "unit/support/judge.h"

#define TURN_NS 1e8

static struct stretch turn_at(double cycles_per_ns, double ipc)
{
    return (struct stretch){ TURN_NS, cycles_per_ns * TURN_NS, ipc * cycles_per_ns * TURN_NS };
}

static void observe(struct estimator *estimator, struct stretch seen, double per_cycle)
{
    (void)estimator_observe(estimator, (struct observation){ seen, per_cycle * seen.cycles },
                            (struct stretch){ 0 });
}

/* The slope that fits these samples would give 39 a cycle. */
START_TEST(a_steep_slope_is_not_followed_far_past_every_sample)
{
    struct estimator estimator = { 0 };
    const struct stretch gap = turn_at(3, 4.9);

    for (int i = 0; i < 100; i++)
        observe(&estimator, turn_at(3, i % 2 ? 1.1 : 1), i % 2);

    ck_assert_double_le(estimator_advance(&estimator, gap).count / gap.cycles, 2);
}
END_TEST

START_TEST(a_0_that_was_read_while_idle_says_nothing_of_work)
{
    struct estimator estimator = { 0 };
    const struct stretch gap = turn_at(3, 1);

    for (int i = 0; i < 100; i++)
        observe(&estimator, turn_at(_i ? 1e-4 : 3, 1), 0);

    const struct estimate estimate = estimator_advance(&estimator, gap);
    ck_assert_double_eq(estimate.count, 0);
    if (_i)
        ck_assert_double_gt(sqrt(estimate.variance), 0.01 * gap.cycles);
    else
        ck_assert_double_eq(estimate.variance, 0);
}
END_TEST

/* Two turns lend one event, at 3 a nanosecond, within 1000 ns. */
static enum group_verdict collect(uint64_t each_ns, enum group_verdict first, uint64_t *ret_count)
{
    CLEANUP(freep) struct group *anchors = group_new(GROUP_ALWAYS, 0, 0, 1);
    CLEANUP(freep) struct group *turn = group_new(GROUP_TURN, 0, 0, 1);

    anchors->n_members = turn->n_members = 1;
    turn->members[0] = (struct member){ .increase = 3 * each_ns, .is_copy = true };
    turn->new_running_ns = each_ns;
    copies_match(turn, anchors);
    copies_lend(turn, first, anchors);
    copies_lend(turn, GROUP_SAMPLED, anchors);

    const enum group_verdict verdict = copies_collect(anchors, GROUP_SILENT, 1000);
    *ret_count = anchors->members[0].increase;
    return verdict;
}

START_TEST(two_turns_that_are_on_at_once_count_the_anchors_once)
{
    uint64_t count = 0;

    ck_assert_int_eq(collect(_i ? 1000 : 500, GROUP_SAMPLED, &count), GROUP_SAMPLED);
    ck_assert_uint_eq(count, 3000);
}
END_TEST

START_TEST(a_rejected_copy_spoils_the_sum)
{
    uint64_t count = 0;

    ck_assert_int_eq(collect(500, GROUP_REJECTED, &count), GROUP_REJECTED);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_steep_slope_is_not_followed_far_past_every_sample);
    tcase_add_loop_test(tests, a_0_that_was_read_while_idle_says_nothing_of_work, 0, 2);
    tcase_add_loop_test(tests, two_turns_that_are_on_at_once_count_the_anchors_once, 0, 2);
    tcase_add_test(tests, a_rejected_copy_spoils_the_sum);
}
