/* sprio's columns. A row's one part is a struct job_priority; one without a job id stands for the weights. */
#pragma once

#include "common/view/listing.h"
#include "common/wire/policy_messages.h"

extern const struct column_table priority_columns;

/* Never NULL: a term that is missing has no weight. */
const struct priority_term *priority_term_find(const struct job_priority *job, const char *name);
