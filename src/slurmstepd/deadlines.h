/* The time limits of the job and of the step, and the warning of --signal. They hold with no controller in reach. */
#pragma once

#include "slurmstepd/stepd.h"

void deadlines_start(struct stepd *stepd);
/* The job's; negative for no limit. It also ends a pause, unless the step is still suspended. */
void deadlines_set_time_left(struct stepd *stepd, int64_t time_left_ms);
/* It counts from the step's start, without pauses; 0 for no limit. */
void deadlines_set_step_limit(struct stepd *stepd, uint32_t minutes);
void deadlines_pause(struct stepd *stepd);
