#include "sched/fair_share.h"

#include <math.h>

#include "common/base/base.h"

struct computation {
    enum fair_share_method method;
    double dampening;
    double total_usage;
    uint32_t user_count;
    uint32_t users_ranked;
};

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* Those that compete for the node's share. */
static void add_competitors(const struct share_node *node, struct vector *competitors)
{
    VECTOR_EACH (struct share_node, child, &node->children) {
        if (child->uses_parent && !child->is_user)
            add_competitors(child, competitors);
        else
            vector_add(competitors, child);
    }
}

static void stand_as(struct share_node *node, const struct share_node *parent, const struct computation *computation)
{
    node->level_shares = parent->level_shares;
    node->normal_shares = parent->normal_shares;
    node->normal_usage = ratio(node->usage, computation->total_usage);
    node->effective_usage = parent->effective_usage;
    node->level_factor = INFINITY;
    node->factor = parent->factor;
    VECTOR_EACH (struct share_node, child, &node->children)
        if (child->uses_parent)
            stand_as(child, node, computation);
}

/* The ratio of usage to shares stays near the parent's unless the node's own points the same way. */
static double depth_oblivious_usage(const struct share_node *node, const struct share_node *parent, double part)
{
    double parent_ratio = ratio(parent->effective_usage, parent->normal_shares);
    double local_ratio = ratio(ratio(node->usage, parent->usage), part);
    if (parent_ratio <= 0 || local_ratio <= 0)
        return node->normal_usage;
    double exponent = log(parent_ratio) * log(local_ratio) < 0 ? 1 / (1 + pow(5 * log(parent_ratio), 2)) : 1;
    return node->normal_shares * parent_ratio * pow(local_ratio, exponent);
}

static void weigh(struct share_node *node, const struct share_node *parent, bool below_root,
                  const struct computation *computation)
{
    double part = ratio(node->shares, (double)node->level_shares);
    node->normal_usage = ratio(node->usage, computation->total_usage);
    if (computation->method == FAIR_TREE) {
        node->normal_shares = part;
        node->effective_usage = fmin(ratio(node->usage, parent->usage), 1);
        node->level_factor = part <= 0 ? 0 : node->effective_usage > 0 ? part / node->effective_usage : INFINITY;
        return;
    }
    node->normal_shares = part * parent->normal_shares;
    if (below_root)
        node->effective_usage = node->normal_usage;
    else if (computation->method == FAIR_SHARE_DEPTH_OBLIVIOUS)
        node->effective_usage = depth_oblivious_usage(node, parent, part);
    else
        node->effective_usage = node->normal_usage + (parent->effective_usage - node->normal_usage) * part;
    node->factor =
        node->normal_shares > 0 ? exp2(-node->effective_usage / node->normal_shares / computation->dampening) : 0;
}

static void weigh_below(struct share_node *parent, bool is_root, struct computation *computation)
{
    VECTOR_EACH (struct share_node, child, &parent->children)
        if (child->uses_parent)
            stand_as(child, parent, computation);
    AUTO(vector) struct vector competitors = { 0 };
    add_competitors(parent, &competitors);
    uint64_t level_shares = 0;
    VECTOR_EACH (const struct share_node, node, &competitors)
        level_shares += node->uses_parent ? 0 : node->shares;
    VECTOR_EACH (struct share_node, node, &competitors) {
        computation->user_count += node->is_user;
        if (node->uses_parent)
            continue;
        node->level_shares = level_shares;
        weigh(node, parent, is_root, computation);
        weigh_below(node, false, computation);
    }
}

static int compare_best_first(const void *left, const void *right)
{
    return COMPARE(((const struct share_node *)right)->level_factor, ((const struct share_node *)left)->level_factor);
}

/* Users that tie share a rank. Accounts that tie are ranked as one, and their best user ties with users that tie with
 * them: `tied_factor` is that rank's factor, or 0. */
static void rank(struct vector *level, double tied_factor, struct computation *computation)
{
    vector_sort(level, compare_best_first);
    for (uint32_t first = 0, end; first < level->count; first = end) {
        double next_factor = 1 - ratio(computation->users_ranked, computation->user_count);
        double factor = first == 0 && tied_factor > 0 ? tied_factor : next_factor;
        AUTO(vector) struct vector below = { 0 };
        for (end = first; end < level->count && compare_best_first(level->items[first], level->items[end]) == 0;
             end++) {
            struct share_node *node = level->items[end];
            node->factor = node->is_user ? factor : 0;
            computation->users_ranked += node->is_user;
            add_competitors(node, &below);
        }
        rank(&below, factor, computation);
    }
}

void fair_share_compute(struct share_node *root, enum fair_share_method method, uint32_t dampening)
{
    struct computation computation = { method, MAX(dampening, 1), root->usage };
    root->normal_shares = method == FAIR_TREE ? 0 : 1;
    root->normal_usage = root->effective_usage = 1;
    root->factor = method == FAIR_TREE ? 0 : exp2(-1 / computation.dampening);
    weigh_below(root, true, &computation);
    if (method != FAIR_TREE)
        return;
    AUTO(vector) struct vector top = { 0 };
    add_competitors(root, &top);
    rank(&top, 0, &computation);
}
