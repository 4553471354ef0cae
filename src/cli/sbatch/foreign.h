/* The directives of other workload managers: #PBS from PBS and Torque, and #BSUB from LSF. */
#pragma once

#include "cli/job_options/job_options.h"

/* `words` is an argv. What has no counterpart is warned of. */
typedef int directive_reader(const struct vector *words, struct job_options *options, struct error *err);
directive_reader pbs_apply, bsub_apply;
