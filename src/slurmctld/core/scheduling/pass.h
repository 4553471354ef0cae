/* A scheduling pass: goes down the queue, and starts each job that fits without delaying a plan ahead of it. */
#pragma once

#include "slurmctld/core/scheduling/state.h"

/* Does about EFFORT_PER_SLICE of it. */
void pass_work(struct controller *controller);
