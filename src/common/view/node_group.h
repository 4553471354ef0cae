/* Nodes that share one line of sinfo, and their sums. */
#pragma once

#include "common/view/node_cells.h"

struct tally {
    uint64_t allocated;
    uint64_t idle;
    uint64_t other;
};

struct node_group {
    const struct partition *partition; /* of its first node */
    struct vector nodes;               /* borrowed, in order of name */
    struct tally node_tally;
    struct tally cpu_tally;
};

struct range {
    int64_t least; /* NO_NUMBER if no node has a value */
    int64_t most;
};

static inline const struct node_group *row_group(const struct row *row)
{
    return row->parts[PART_NODE_GROUP];
}

static inline uint64_t tally_total(const struct tally *tally)
{
    return tally->allocated + tally->idle + tally->other;
}

/* Once all its nodes are added: orders them, drops repeats, and counts. */
void node_group_settle(struct node_group *group);
/* Its node part is the first node, or an empty one. */
struct row node_group_row(const struct node_group *group, const struct cluster_view *view, const char *cluster);
/* Of a node's cell, over the row's group. */
struct range node_group_range(const struct row *row, const struct cell *cell);
