/* The network, from topology.conf: a tree of switches, or blocks of nodes. Either comes to a list of domains, sets of
 * nodes that are close to each other, and a job is kept within the smallest that has room. */
#pragma once

#include "common/conf/configuration.h"

enum topology_kind {
    TOPOLOGY_FLAT,
    TOPOLOGY_TREE,
    TOPOLOGY_BLOCK,
};

struct domain {
    char *name;     /* NULL for a run of neighbouring blocks */
    uint32_t level; /* 0 for a leaf switch or a block */
    struct bitset nodes;
    char *children; /* as written */
    uint32_t link_speed;
    const struct domain *parent;
};

struct topology {
    enum topology_kind kind;
    struct vector domains; /* of struct domain, the lowest level first */
    struct numbers leaves; /* by a node's position: its domain of level 0, or UNLIMITED */
    uint32_t leaf_count;
    struct numbers block_sizes; /* BlockSizes */
};

/* `nodes` are struct node_definition, and give the positions. A name that is not among them is an error if `strict`,
 * and is otherwise passed over, as a dynamic node that has yet to come. */
int topology_build(struct topology *topology, const struct configuration *configuration, const struct vector *nodes,
                   bool strict, struct error *err);
void topology_cleanup(struct topology *topology);

static inline uint32_t topology_leaf_of(const struct topology *topology, uint32_t position)
{
    return position < topology->leaves.count ? topology->leaves.items[position] : UNLIMITED;
}

/* Appends "spine.leaf2." and "switch.switch.", which the node's name and "node" complete. */
void topology_format_path(const struct topology *topology, uint32_t position, struct buffer *names,
                          struct buffer *pattern);
