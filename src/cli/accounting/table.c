#include "cli/accounting/table.h"

#include "cli/shared/output.h"
#include "common/text/number.h"

#define WIDTH_MAX 65536

bool table_take_option(struct table *table, int id)
{
    table->no_header |= id == 'n';
    if (id == 'p' || id == 'P') {
        table->parsable = true;
        table->ends_with_delimiter = id == 'p';
    }
    return id == 'n' || id == 'p' || id == 'P';
}

void table_add_column(struct table *table, struct table_column column)
{
    vector_add(&table->columns, memory_copy(&column, sizeof column));
}

int table_add_columns(struct table *table, const char *format, table_column_finder *find, const void *context,
                      struct error *err)
{
    AUTO(strings) struct vector items = strings_split(format, ", ");
    VECTOR_EACH (char, name, &items) {
        char *width_text = name;
        strsep(&width_text, "%");
        struct table_column column = { 0 };
        int64_t width = 0;
        if (!find(context, name, &column))
            return error_set(err, ERROR_NOT_FOUND, NULL, "%s", name);
        if (!string_empty(width_text) && number_parse_signed(width_text, -WIDTH_MAX, WIDTH_MAX, &width, err) < 0)
            return error_prefix(err, "the width of %s", name);
        column.width = width ? (int)width : column.width;
        table_add_column(table, column);
    }
    return 0;
}

/* Cuts what was added since `start` to the width, between characters, and pads it. */
static void fit(struct buffer *text, size_t start, int signed_width, bool marks_cut)
{
    size_t width = (size_t)abs(signed_width), count = 0, last = start;
    for (size_t index = start; index < text->length; index++) {
        if ((text->data[index] & 0xc0) == 0x80)
            continue;
        if (count == width) {
            buffer_truncate(text, marks_cut ? last : index);
            buffer_add(text, marks_cut ? "+" : "");
            return;
        }
        last = index;
        count++;
    }
    size_t length = text->length - start, padding = width - count;
    buffer_repeat(text, ' ', padding);
    if (signed_width > 0 && padding) {
        memmove(text->data + start + padding, text->data + start, length);
        memset(text->data + start, ' ', padding);
    }
}

static void add_cell(struct table *table, const char *value, bool marks_cut)
{
    const struct table_column *column = table->columns.items[table->position++];
    bool is_last = table->position == table->columns.count;
    size_t start = table->text.length;
    buffer_add_printable(&table->text, string_or(value, ""));
    if (!table->parsable) {
        fit(&table->text, start, column->width, marks_cut);
        buffer_add_char(&table->text, ' ');
    } else if (!is_last || table->ends_with_delimiter) {
        buffer_add(&table->text, table->delimiter ? table->delimiter : "|");
    }
    if (is_last) {
        buffer_add_char(&table->text, '\n');
        table->position = 0;
        output_drain(&table->text);
    }
}

void table_put(struct table *table, const char *text)
{
    add_cell(table, text, true);
}

void table_end_cell(struct table *table)
{
    table_put(table, buffer_text(&table->cell));
    buffer_truncate(&table->cell, 0);
}

void table_print_header(struct table *table)
{
    if (table->no_header)
        return;
    VECTOR_EACH (const struct table_column, column, &table->columns)
        add_cell(table, column->heading, false);
    VECTOR_EACH (const struct table_column, column, &table->columns) {
        if (table->parsable)
            return;
        buffer_repeat(&table->cell, '-', (size_t)abs(column->width));
        table_end_cell(table);
    }
}

void table_cleanup(struct table *table)
{
    output_flush(&table->text);
    VECTOR_EACH (struct table_column, column, &table->columns)
        free(column);
    vector_cleanup(&table->columns);
    buffer_cleanup(&table->cell);
    buffer_cleanup(&table->text);
}
