/* A set of small numbers: cores, devices, node positions. It grows as needed, and a zeroed struct is empty. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

#define BITSET_END UINT32_MAX

struct bitset {
    uint64_t *words;
    uint32_t word_count;
};

/* BITSET_EACH (core, &cores) { ... }, in rising order. */
#define BITSET_EACH(name, set)                                                                                         \
    for (uint32_t name = bitset_next(set, 0); (name) != BITSET_END; (name) = bitset_next(set, (name) + 1))

static inline bool bitset_has(const struct bitset *set, uint32_t member)
{
    return member / 64 < set->word_count && (set->words[member / 64] >> (member % 64) & 1);
}

void bitset_add(struct bitset *set, uint32_t member);
void bitset_add_range(struct bitset *set, uint32_t first, uint32_t count);
void bitset_remove(struct bitset *set, uint32_t member);
void bitset_clear(struct bitset *set); /* keeps the memory */

uint32_t bitset_count(const struct bitset *set);
bool bitset_empty(const struct bitset *set);
uint32_t bitset_next(const struct bitset *set, uint32_t from); /* the least member >= from, or BITSET_END */
bool bitset_equal(const struct bitset *left, const struct bitset *right);
bool bitset_overlaps(const struct bitset *left, const struct bitset *right);
bool bitset_within(const struct bitset *part, const struct bitset *whole);

/* Each changes `set` in place. */
void bitset_assign(struct bitset *set, const struct bitset *other);
void bitset_unite(struct bitset *set, const struct bitset *other);
void bitset_intersect(struct bitset *set, const struct bitset *other);
void bitset_subtract(struct bitset *set, const struct bitset *other);

/* "0-3,8". Parsing adds to the set and refuses members of `limit` or more. */
void bitset_format(struct buffer *out, const struct bitset *set);
int bitset_parse(const char *text, uint32_t limit, struct bitset *set, struct error *err);

void bitset_cleanup(struct bitset *set);
