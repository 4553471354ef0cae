/* Reads what Slurm's `sacct -P` and `sacctmgr -P` print: a line of headings, then rows. */
#pragma once

#include <stdio.h>

#include "common/model/job_record.h"

struct listing_file {
    const char *path;
    const char *delimiter;
    FILE *stream;
    uint32_t line_number;
    struct vector headings;
    struct vector cells; /* of the present row */
};

/* Set `path` and `delimiter` first. */
int listing_file_open(struct listing_file *file, struct error *err);
/* A row may span lines, and its free texts may hold the delimiter, as long as that leaves no doubt.
 * 1 for a row, 0 at the end, and -1 for a row with the wrong number of cells, after which reading can go on. */
int listing_file_next(struct listing_file *file, struct error *err);
const char *listing_file_cell(const struct listing_file *file, const char *heading); /* NULL if absent or empty */
void listing_file_cleanup(struct listing_file *file);

/* The present row of sacct's, into a zeroed record. A step's row has a dot in its JobID. */
int listing_file_job(const struct listing_file *file, struct job_record *job, struct error *err);
int listing_file_step(const struct listing_file *file, struct step_record *step, struct error *err);
