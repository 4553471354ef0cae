#include "common/base/bitset.h"

#include <ctype.h>
#include <string.h>

#include "common/base/memory.h"

static void grow(struct bitset *set, uint32_t word_count)
{
    if (word_count <= set->word_count)
        return;
    set->words = memory_resize(set->words, word_count, sizeof(uint64_t));
    memset(set->words + set->word_count, 0, (word_count - set->word_count) * sizeof(uint64_t));
    set->word_count = word_count;
}

static uint64_t word_at(const struct bitset *set, uint32_t index)
{
    return index < set->word_count ? set->words[index] : 0;
}

void bitset_add(struct bitset *set, uint32_t member)
{
    grow(set, member / 64 + 1);
    set->words[member / 64] |= UINT64_C(1) << (member % 64);
}

void bitset_add_range(struct bitset *set, uint32_t first, uint32_t count)
{
    while (count) /* from the top, so that the set grows once */
        bitset_add(set, first + --count);
}

void bitset_remove(struct bitset *set, uint32_t member)
{
    if (member / 64 < set->word_count)
        set->words[member / 64] &= ~(UINT64_C(1) << (member % 64));
}

void bitset_clear(struct bitset *set)
{
    for (uint32_t index = 0; index < set->word_count; index++)
        set->words[index] = 0;
}

uint32_t bitset_count(const struct bitset *set)
{
    uint32_t count = 0;
    for (uint32_t index = 0; index < set->word_count; index++)
        count += (uint32_t)__builtin_popcountll(set->words[index]);
    return count;
}

bool bitset_empty(const struct bitset *set)
{
    return bitset_next(set, 0) == BITSET_END;
}

uint32_t bitset_next(const struct bitset *set, uint32_t from)
{
    uint64_t wanted = UINT64_MAX << (from % 64);
    for (uint32_t index = from / 64; index < set->word_count; index++, wanted = UINT64_MAX)
        if (set->words[index] & wanted)
            return index * 64 + (uint32_t)__builtin_ctzll(set->words[index] & wanted);
    return BITSET_END;
}

bool bitset_within(const struct bitset *part, const struct bitset *whole)
{
    for (uint32_t index = 0; index < part->word_count; index++)
        if (part->words[index] & ~word_at(whole, index))
            return false;
    return true;
}

bool bitset_equal(const struct bitset *left, const struct bitset *right)
{
    return bitset_within(left, right) && bitset_within(right, left);
}

bool bitset_overlaps(const struct bitset *left, const struct bitset *right)
{
    for (uint32_t index = 0; index < left->word_count; index++)
        if (left->words[index] & word_at(right, index))
            return true;
    return false;
}

void bitset_assign(struct bitset *set, const struct bitset *other)
{
    grow(set, other->word_count);
    for (uint32_t index = 0; index < set->word_count; index++)
        set->words[index] = word_at(other, index);
}

void bitset_unite(struct bitset *set, const struct bitset *other)
{
    grow(set, other->word_count);
    for (uint32_t index = 0; index < other->word_count; index++)
        set->words[index] |= other->words[index];
}

void bitset_intersect(struct bitset *set, const struct bitset *other)
{
    for (uint32_t index = 0; index < set->word_count; index++)
        set->words[index] &= word_at(other, index);
}

void bitset_subtract(struct bitset *set, const struct bitset *other)
{
    for (uint32_t index = 0; index < set->word_count; index++)
        set->words[index] &= ~word_at(other, index);
}

void bitset_format(struct buffer *out, const struct bitset *set)
{
    const char *separator = "";
    for (uint32_t first = bitset_next(set, 0), last; first != BITSET_END; first = bitset_next(set, last + 1)) {
        for (last = first; bitset_has(set, last + 1);)
            last++;
        buffer_add(out, separator);
        buffer_add_number(out, first);
        if (last > first)
            buffer_format(out, "-%u", last);
        separator = ",";
    }
}

int bitset_parse(const char *text, uint32_t limit, struct bitset *set, struct error *err)
{
    for (char *cursor = (char *)text; isdigit((unsigned char)*cursor); cursor++) {
        uint64_t first = strtoull(cursor, &cursor, 10), last = first;
        if (cursor[0] == '-' && isdigit((unsigned char)cursor[1]))
            last = strtoull(cursor + 1, &cursor, 10);
        if (last < first || (*cursor && *cursor != ','))
            break;
        if (last >= limit)
            return error_set(err, ERROR_INVALID, NULL, "\"%s\" goes past the highest number, %u", text, limit - 1);
        bitset_add_range(set, (uint32_t)first, (uint32_t)(last - first + 1));
        if (!*cursor)
            return 0;
    }
    return error_set(err, ERROR_INVALID, NULL, "\"%s\" is not a list of numbers and ranges such as 0-3,8", text);
}

void bitset_cleanup(struct bitset *set)
{
    free(set->words);
    *set = (struct bitset){ 0 };
}
