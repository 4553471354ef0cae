/* Sends standard input to the nodes whose tasks read it, a piece at a time: the next is read when all have taken the
 * last. */
#pragma once

#include "common/net/link.h"

struct feeder;

struct feeding {
    bool guest; /* the end of our input is not the end of the tasks' */
    bool one_rank;
    uint32_t rank;
    bool compresses; /* each piece, after compression_start() */
};

/* Reads nothing until each of `node_count` nodes has been added, so that none misses the beginning. */
struct feeder *feeder_new(uv_loop_t *loop, int descriptor, uint32_t node_count, struct feeding feeding);
void feeder_free(struct feeder *feeder); /* accepts NULL */

/* These accept a NULL feeder. */
void feeder_add(struct feeder *feeder, struct link *link); /* NULL for a node that will never come */
void feeder_remove(struct feeder *feeder, const struct link *link);
void feeder_take_answer(struct feeder *feeder, struct link *link, const struct message *answer);
