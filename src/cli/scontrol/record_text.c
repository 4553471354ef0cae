#include "cli/scontrol/record_text.h"

#include "cli/shared/output.h"
#include "common/base/base.h"

static void add_pair(struct record_text *record, bool new_line, const char *key, const char *value)
{
    if (record->begun)
        buffer_add(record->out, new_line && !record->one_line ? "\n   " : " ");
    record->begun = true;
    buffer_add(record->out, record->one_line ? key + strspn(key, " ") : key);
    buffer_add_char(record->out, '=');
    buffer_add_printable(record->out, value);
}

void record_add(struct record_text *record, const char *key, const char *value)
{
    add_pair(record, *key == '\n', key + (*key == '\n'), value);
}

void record_add_items(struct record_text *record, const struct record_item *items, size_t count, const struct row *row)
{
    AUTO(buffer) struct buffer value = { 0 };
    bool new_line = false;
    for (const struct record_item *item = items; item < items + count; item++) {
        new_line |= *item->key == '\n';
        if (item->applies && !item->applies(row))
            continue;
        buffer_truncate(&value, 0);
        cell_format(&value, &item->cell, row, true);
        if (value.length || item->always)
            add_pair(record, STEAL(new_line), item->key + (*item->key == '\n'), buffer_text(&value));
    }
}

void record_end(struct record_text *record)
{
    buffer_add(record->out, record->one_line ? "\n" : "\n\n");
    record->begun = false;
    output_drain(record->out);
}
