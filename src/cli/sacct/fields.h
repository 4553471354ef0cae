/* The fields of sacct's --format. */
#pragma once

#include "cli/accounting/table.h"
#include "common/model/job_record.h"

/* --units and --noconvert. */
struct size_style {
    char unit; /* K, M, G, T or P; 0 to choose */
    bool unconverted;
};

struct sacct_row {
    const struct job_record *job;
    const struct step_record *step; /* NULL on the job's own row */
    int64_t now;
    struct size_style sizes;
};

bool sacct_find_field(const void *context, const char *name, struct table_column *ret_column);
/* Whether a job's own row needs its steps for this column. */
bool sacct_column_needs_steps(const struct table_column *column);
/* In order of name. Free it with vector_cleanup(). */
struct vector sacct_field_names(void);
void sacct_print_row(struct table *table, const struct sacct_row *row);
