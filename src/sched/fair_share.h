/* Fair share: from each association's shares and usage, a factor between 0 and 1 for the priority of its jobs. */
#pragma once

#include "common/base/vector.h"

enum fair_share_method {
    FAIR_TREE, /* every user of an account that has had less than its share ranks above those of one that has had more
                */
    FAIR_SHARE_CLASSIC,
    FAIR_SHARE_DEPTH_OBLIVIOUS,
};

struct share_node {
    struct vector children; /* of struct share_node */
    bool is_user;
    /* Fairshare=parent. Such a user stands as the account does; such an account's children count as its parent's. */
    bool uses_parent;
    uint32_t shares;
    double usage; /* with that of all below it */

    /* Results */
    uint64_t level_shares; /* its own and its siblings' */
    double normal_shares;  /* its part of those; of the whole cluster's, except in Fair Tree */
    double normal_usage;   /* its part of the cluster's */
    double effective_usage;
    double level_factor; /* Fair Tree's LevelFS */
    double factor;
};

/* `dampening` is FairShareDampeningFactor. */
void fair_share_compute(struct share_node *root, enum fair_share_method method, uint32_t dampening);
