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

struct sort_key {
    const struct column *column;
    bool descending;
};

struct sort_order {
    struct sort_key keys[16];
    uint32_t count;
    uint32_t traits;
};

/* "P,t,-p": letters, or long names. A key after '#' keeps the order that the rows came in, and is left out. */
int sort_order_parse(struct sort_order *order, const struct column_table *table, const char *text, struct error *err);
/* Stable. Numbers within text compare as numbers. */
void rows_sort(struct row *rows, size_t count, const struct sort_order *order);
