/* An intrusive heap: the member with the smallest key comes first. A zeroed heap is empty and a zeroed member is in no
 * heap. Embed the member and get back with CONTAINER_OF. */
#pragma once

#include "common/base/vector.h"

struct heap_member {
    int64_t key;
    uint32_t position; /* counted from 1; 0 outside a heap */
};

struct heap {
    struct vector members;
};

/* Adds the member, or moves it if it is there already. */
void heap_set(struct heap *heap, struct heap_member *member, int64_t key);
void heap_remove(struct heap *heap, struct heap_member *member); /* harmless outside a heap */
struct heap_member *heap_first(const struct heap *heap);         /* NULL if empty */
void heap_cleanup(struct heap *heap);
