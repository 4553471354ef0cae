/* A slurmstepd whose step has ended plainly can run another, which saves a fork, its page faults and an exit. */
#pragma once

#include "slurmstepd/stepd.h"

/* For a step that is over. If the process is fit for another, closes and frees all that belongs to this one, its link
 * to slurmd included, and leaves only the configuration. */
bool reuse_prepare(struct stepd *stepd);
