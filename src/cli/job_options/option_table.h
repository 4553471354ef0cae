/* Inside this directory: the table of the options that the commands share, and its parsers. */
#pragma once

#include "cli/job_options/job_options.h"

extern const struct job_option shared_job_options[];
extern const size_t shared_job_option_count;

job_option_parser option_choice, option_distribution, option_exclusive, option_gpus, option_gpus_per_node, option_gres,
    option_gres_flags, option_hint, option_immediate, option_mail_type, option_memory, option_memory_bind, option_nice,
    option_no_kill, option_no_requeue, option_node_count, option_node_file, option_node_list, option_node_shape,
    option_open_mode, option_oversubscribe, option_priority, option_propagate, option_requeue, option_signal,
    option_switches, option_tres_bind, option_tres_per_task, option_verbose, option_zero_or_one;

/* "a100:2" as "gpu:a100:2", or NULL if it is malformed. */
char *gpus_as_gres(const char *value, struct error *err);
