/* A task's environment. srun has set what is the same for all of a step's tasks. */
#pragma once

#include "slurmstepd/stepd.h"

/* Call it in the task's own process, as it may run the user's login shell. */
struct vector task_environment(const struct stepd *stepd, const struct task *task);
