/* #PBS directives, which sbatch reads for scripts that came from PBS or Torque. */
#pragma once

#include "cli/job_options/job_options.h"

/* `words` is an argv. What has no counterpart is warned of. */
int pbs_apply(const struct vector *words, struct job_options *options, struct error *err);
