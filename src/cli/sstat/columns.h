/* sstat's columns. */
#pragma once

#include "common/base/error.h"
#include "common/model/step.h"

/* A step, or with --pidformat, its part on one node. */
struct row {
    const struct step *step;
    const struct usage *usage;
    const char *nodes;
    const struct numbers *pids;
    bool raw_units;
};

enum statistic {
    STATISTIC_AVERAGE,
    STATISTIC_TOTAL,
    STATISTIC_MAXIMUM,
    STATISTIC_MAXIMUM_NODE,
    STATISTIC_MAXIMUM_TASK,
    STATISTIC_MINIMUM,
    STATISTIC_MINIMUM_NODE,
    STATISTIC_MINIMUM_TASK,
};

struct column {
    const char *name;
    int width; /* negative to align left */
    void (*format)(struct buffer *out, const struct column *column, const struct row *row);
    enum measure_kind kind;
    enum statistic statistic;
    bool on_request; /* not among the default columns */
};

/* "JobID,MaxRSS%12", or with NULL the default columns. Appends copies, which columns_cleanup() frees. */
int columns_parse(const char *list, struct vector *columns, struct error *err);
void columns_cleanup(struct vector *columns);
void columns_print_names(void);
