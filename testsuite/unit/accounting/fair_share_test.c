#include "sched/fair_share.h"

#include <math.h>

#include "test.h"

#define CHILDREN(left, right)                                                                                          \
    {                                                                                                                  \
        (void *[]){ left, right }, 2, 2                                                                                \
    }

/* Two accounts with equal shares and two users each. The factors are the users', in order. */
static void compute(enum fair_share_method method, const double usage[4], double ret_factors[4])
{
    struct share_node users[4];
    for (int index = 0; index < 4; index++)
        users[index] = (struct share_node){ .is_user = true, .shares = 1, .usage = usage[index] };
    struct share_node first = { CHILDREN(&users[0], &users[1]), .shares = 1, .usage = usage[0] + usage[1] };
    struct share_node second = { CHILDREN(&users[2], &users[3]), .shares = 1, .usage = usage[2] + usage[3] };
    struct share_node root = { CHILDREN(&first, &second), .usage = first.usage + second.usage };
    fair_share_compute(&root, method, 1);
    for (int index = 0; index < 4; index++)
        ret_factors[index] = users[index].factor;
}

TEST(fair_share, in_fair_tree_an_idle_user_of_a_busy_account_ranks_below_the_other_account)
{
    double factors[4];
    compute(FAIR_TREE, (double[]){ 90, 0, 6, 4 }, factors);
    const double expected[] = { 0.25, 0.5, 0.75, 1 };
    for (int index = 0; index < 4; index++)
        ck_assert_double_eq_tol(factors[index], expected[index], 1e-9);
}

TEST(fair_share, without_usage_all_tie_at_the_top)
{
    double factors[4];
    compute(FAIR_TREE, (double[4]){ 0 }, factors);
    for (int index = 0; index < 4; index++)
        ck_assert_double_eq(factors[index], 1);
}

TEST(fair_share, classic_charges_a_user_for_part_of_the_account)
{
    double factors[4];
    compute(FAIR_SHARE_CLASSIC, (double[]){ 50, 0, 25, 25 }, factors);
    ck_assert_double_eq_tol(factors[0], exp2(-0.5 / 0.25), 1e-9);
    ck_assert_double_eq_tol(factors[1], exp2(-0.25 / 0.25), 1e-9);
    ck_assert_double_eq_tol(factors[2], exp2(-0.375 / 0.25), 1e-9);
}
