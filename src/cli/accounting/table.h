/* The tables that sacct, sacctmgr, sreport and sshare print: fixed columns under a dashed line, or delimited fields. */
#pragma once

#include "common/base/base.h"

struct table_column {
    const char *heading;
    int width;        /* negative to align left */
    const void *data; /* the command's own */
    int variant;      /* likewise */
};

/* A zeroed struct has no columns yet. */
struct table {
    bool no_header;
    bool parsable;
    bool ends_with_delimiter;
    const char *delimiter; /* NULL for "|" */
    struct vector columns;
    struct buffer cell; /* fill it, then call table_end_cell() */
    struct buffer text;
    uint32_t position;
};

/* Rows for a command's option table, and what handles them. */
/* clang-format off */
#define TABLE_OPTIONS \
    { 'n', "noheader", NULL, "print no headings" }, \
    { 'p', "parsable", NULL, "end each field with |" }, \
    { 'P', "parsable2", NULL, "put | between fields" }
/* clang-format on */
bool table_take_option(struct table *table, int id);

/* Fills in the column that a name stands for, or returns false. */
typedef bool table_column_finder(const void *context, const char *name, struct table_column *ret_column);

void table_add_column(struct table *table, struct table_column column);
/* "Name,Other%20,Left%-20". An unknown name is ERROR_NOT_FOUND, with the name alone as the message. */
int table_add_columns(struct table *table, const char *format, table_column_finder *find, const void *context,
                      struct error *err);
void table_print_header(struct table *table);
/* The row ends with its last cell. Output is written as it grows, so memory stays flat. */
void table_end_cell(struct table *table);
void table_put(struct table *table, const char *text);
/* Writes what is left. */
void table_cleanup(struct table *table);
