#include "common/view/sorting.h"

#include "common/base/base.h"
#include "common/text/hostlist.h"

static int add_sort_key(struct sort_order *order, const struct column *column, const char *signs, struct error *err)
{
    size_t length = strspn(signs, "+-#");
    if (memchr(signs, '#', length))
        return 0;
    if (order->count == LENGTH_OF(order->keys))
        return error_set(err, ERROR_INVALID, NULL, "at most %zu sort keys may be given", LENGTH_OF(order->keys));
    order->keys[order->count++] = (struct sort_key){ column, memchr(signs, '-', length) != NULL };
    order->traits |= column->traits;
    return 0;
}

int sort_order_parse(struct sort_order *order, const struct column_table *table, const char *text, struct error *err)
{
    AUTO(strings) struct vector words = strings_split(text, ", ");
    VECTOR_EACH (const char, word, &words) {
        const struct column *named = column_find_name(table, word + strspn(word, "+-#"));
        if (named && add_sort_key(order, named, word, err) < 0)
            return -1;
        for (const char *key = word; !named && *key;) { /* letters need no commas between them */
            const char *letter = key + strspn(key, "+-#%");
            if (!column_find_letter(table, *letter))
                return error_set(err, ERROR_INVALID, "--helpformat lists the letters.",
                                 "Invalid sort specification: %s", word);
            if (add_sort_key(order, column_find_letter(table, *letter), key, err) < 0)
                return -1;
            key = letter + 1;
        }
    }
    return 0;
}

static int64_t *values_of(const struct sorter *sorter, size_t position)
{
    return (int64_t *)(void *)sorter->values.data + position * sorter->order->count;
}

/* A text that repeats the previous row's shares its offset, which makes most comparisons one of numbers. */
static int64_t text_value(struct buffer *texts, const struct cell *cell, const struct row *row, const int64_t *previous)
{
    size_t start = texts->length;
    cell_format(texts, cell, row, false);
    buffer_add_char(texts, '\0');
    if (!previous || strcmp(texts->data + *previous, texts->data + start) != 0)
        return (int64_t)start;
    buffer_truncate(texts, start);
    return *previous;
}

void sorter_add(struct sorter *sorter, const struct row *row)
{
    const struct sort_order *order = sorter->order;
    buffer_reserve(&sorter->values, order->count * sizeof(int64_t));
    int64_t *value = values_of(sorter, sorter->count);
    for (const struct sort_key *key = order->keys; key < order->keys + order->count; key++, value++) {
        const struct cell *cell = &key->column->cell;
        *value = cell_is_numeric(cell)
                     ? cell_number(cell, row)
                     : text_value(&sorter->texts, cell, row, sorter->count ? value - order->count : NULL);
    }
    buffer_commit(&sorter->values, order->count * sizeof(int64_t));
    sorter->count++;
}

static int compare_positions(const void *left_pointer, const void *right_pointer, void *context)
{
    const struct sorter *sorter = context;
    size_t left = *(const size_t *)left_pointer, right = *(const size_t *)right_pointer;
    const int64_t *first = values_of(sorter, left), *second = values_of(sorter, right);
    for (uint32_t index = 0; index < sorter->order->count; index++) {
        const struct sort_key *key = &sorter->order->keys[index];
        if (first[index] == second[index])
            continue;
        int verdict = cell_is_numeric(&key->column->cell)
                          ? COMPARE(first[index], second[index])
                          : hostlist_compare(sorter->texts.data + first[index], sorter->texts.data + second[index]);
        if (verdict)
            return key->descending ? -verdict : verdict;
    }
    return COMPARE(left, right);
}

size_t *sorter_positions(struct sorter *sorter)
{
    size_t *positions = NEW_ARRAY(size_t, sorter->count);
    for (size_t position = 0; position < sorter->count; position++)
        positions[position] = position;
    qsort_r(positions, sorter->count, sizeof *positions, compare_positions, sorter);
    return positions;
}

void sorter_cleanup(struct sorter *sorter)
{
    buffer_cleanup(&sorter->values);
    buffer_cleanup(&sorter->texts);
}

/* Puts the row from `sources[i]` at i, in place, by following each cycle. */
static void permute(struct row *rows, size_t *sources, size_t count)
{
    for (size_t first = 0; first < count; first++) {
        struct row displaced = rows[first];
        size_t place = first;
        for (size_t source; (source = sources[place]) != first && source != place; place = source) {
            rows[place] = rows[source];
            sources[place] = place;
        }
        rows[place] = displaced;
        sources[place] = place;
    }
}

void rows_sort(struct row *rows, size_t count, const struct sort_order *order)
{
    if (count < 2 || !order->count)
        return;
    AUTO(sorter) struct sorter sorter = { order };
    for (size_t position = 0; position < count; position++)
        sorter_add(&sorter, &rows[position]);
    AUTO(memory) size_t *positions = sorter_positions(&sorter);
    permute(rows, positions, count);
}
