#include "common/base/vector.h"

#include <string.h>

#include "common/base/memory.h"

void vector_add(struct vector *vector, void *item)
{
    if (vector->count >= vector->capacity) {
        vector->capacity = MAX(2 * vector->count, 3);
        vector->items = memory_resize(vector->items, vector->capacity, sizeof(void *));
    }
    vector->items[vector->count++] = item;
}

void vector_insert(struct vector *vector, uint32_t index, void *item)
{
    assert(index <= vector->count);
    vector_add(vector, item);
    memmove(vector->items + index + 1, vector->items + index, (vector->count - 1 - index) * sizeof(void *));
    vector->items[index] = item;
}

void *vector_remove_at(struct vector *vector, uint32_t index)
{
    assert(index < vector->count);
    void *item = vector->items[index];
    vector->count--;
    memmove(vector->items + index, vector->items + index + 1, (vector->count - index) * sizeof(void *));
    return item;
}

static uint32_t position_of(const struct vector *vector, const void *item)
{
    uint32_t index = 0;
    while (index < vector->count && vector->items[index] != item)
        index++;
    return index;
}

bool vector_remove(struct vector *vector, const void *item)
{
    uint32_t index = position_of(vector, item);
    if (index == vector->count)
        return false;
    vector_remove_at(vector, index);
    return true;
}

bool vector_contains(const struct vector *vector, const void *item)
{
    return position_of(vector, item) < vector->count;
}

struct ordering {
    int (*compare)(const void *left, const void *right);
};

static int compare_slots(const void *left, const void *right, void *context)
{
    const struct ordering *ordering = context;
    return ordering->compare(*(void *const *)left, *(void *const *)right);
}

void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *left, const void *right))
{
    const char *bytes = items;
    size_t ordered = 1;
    while (ordered < count && compare(bytes + (ordered - 1) * size, bytes + ordered * size) <= 0)
        ordered++;
    if (ordered < count)
        qsort(items, count, size, compare);
}

void vector_sort(struct vector *vector, int (*compare)(const void *left, const void *right))
{
    struct ordering ordering = { compare };
    uint32_t ordered = 1;
    while (ordered < vector->count && compare(vector->items[ordered - 1], vector->items[ordered]) <= 0)
        ordered++;
    if (ordered < vector->count)
        qsort_r(vector->items, vector->count, sizeof(void *), compare_slots, &ordering);
}

struct vector vector_copy(const struct vector *vector)
{
    return (struct vector){ memory_copy(vector->items, vector->count * sizeof(void *)), vector->count, vector->count };
}

void vector_cleanup(struct vector *vector)
{
    free(vector->items);
    *vector = (struct vector){ 0 };
}

void numbers_add(struct numbers *numbers, uint32_t number)
{
    if (numbers->count >= numbers->capacity) {
        numbers->capacity = MAX(2 * numbers->count, 6);
        numbers->items = memory_resize(numbers->items, numbers->capacity, sizeof(uint32_t));
    }
    numbers->items[numbers->count++] = number;
}

bool numbers_contain(const struct numbers *numbers, uint32_t number)
{
    for (uint32_t index = 0; index < numbers->count; index++)
        if (numbers->items[index] == number)
            return true;
    return false;
}

void numbers_cleanup(struct numbers *numbers)
{
    free(numbers->items);
    *numbers = (struct numbers){ 0 };
}
