/* Tables of text in the two format languages of squeue and sinfo: -o "%.18i %9P" and -O "JobID:.18,Partition:9". */
#pragma once

#include "common/base/error.h"
#include "common/view/cell.h"

struct column {
    const char *names; /* for -O; comma-separated */
    char letter;       /* for -o, or 0 */
    const char *header;
    struct cell cell;
    uint32_t traits; /* the command's own */
};

struct column_table {
    const char *subject; /* for messages: "job" */
    const struct column *columns;
    size_t count;
};

/* NULL if there is none. */
const struct column *column_find_letter(const struct column_table *table, char letter);
const struct column *column_find_name(const struct column_table *table, const char *name);

struct listing_item {
    const struct column *column; /* NULL for text before the first */
    uint32_t width;              /* 0 for whatever it takes */
    bool right;
    bool fitted; /* %#P: as wide as the widest, once listing_fit() has seen every row */
    char *suffix;
};

struct listing {
    struct vector items; /* of struct listing_item */
    uint32_t traits;     /* of all its columns */
    bool is_fitted;      /* any of them is */
    struct buffer cell;  /* scratch */
};

/* As in Slurm, an unknown field is logged and the rest is printed. */
void listing_parse_short(struct listing *listing, const struct column_table *table, const char *format);
void listing_parse_long(struct listing *listing, const struct column_table *table, const char *format);
void listing_cleanup(struct listing *listing);

void listing_fit(struct listing *listing, const struct row *row);
/* Each appends a line. Control characters in a cell are escaped. */
void listing_add_header(struct listing *listing, struct buffer *out);
void listing_add_row(struct listing *listing, struct buffer *out, const struct row *row);

/* --helpformat and --helpFormat. */
void column_table_print(const struct column_table *table, bool letters);
