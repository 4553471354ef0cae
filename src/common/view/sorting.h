/* The order of a listing's rows: --sort. */
#pragma once

#include "common/view/listing.h"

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

/* The same for rows that come and go. It keeps only their keys. A zeroed struct, with `order` set, is empty. */
struct sorter {
    const struct sort_order *order;
    size_t count;
    struct buffer values; /* for each row and key: a number, or an offset into `texts` */
    struct buffer texts;
};

void sorter_add(struct sorter *sorter, const struct row *row);
/* For each place, how many rows were added before the one that goes there. Free it with free(). */
size_t *sorter_positions(struct sorter *sorter);
void sorter_cleanup(struct sorter *sorter);
