/* The Key=Value records that `scontrol show` prints. */
#pragma once

#include "common/view/cell.h"

struct record_item {
    const char *key; /* after '\n' if it begins a line */
    struct cell cell;
    /* An item whose cell is empty is left out, unless it is `always` there. */
    bool always;
    bool (*applies)(const struct row *row); /* NULL if it always does */
};

struct record_text {
    struct buffer *out;
    bool one_line;
    bool begun;
};

void record_add_items(struct record_text *record, const struct record_item *items, size_t count, const struct row *row);
/* `key` as in an item. */
void record_add(struct record_text *record, const char *key, const char *value);
void record_end(struct record_text *record);
