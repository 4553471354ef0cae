#include "common/base/heap.h"

static struct heap_member *member_at(const struct heap *heap, uint32_t position)
{
    return heap->members.items[position - 1];
}

static void place(struct heap *heap, struct heap_member *member, uint32_t position)
{
    heap->members.items[position - 1] = member;
    member->position = position;
}

/* Moves the member up or down from `position` to where its key belongs. */
static void settle(struct heap *heap, struct heap_member *member, uint32_t position)
{
    for (; position > 1 && member->key < member_at(heap, position / 2)->key; position /= 2)
        place(heap, member_at(heap, position / 2), position);
    for (uint32_t child; (child = 2 * position) <= heap->members.count; position = child) {
        if (child < heap->members.count && member_at(heap, child + 1)->key < member_at(heap, child)->key)
            child++;
        if (member_at(heap, child)->key >= member->key)
            break;
        place(heap, member_at(heap, child), position);
    }
    place(heap, member, position);
}

void heap_set(struct heap *heap, struct heap_member *member, int64_t key)
{
    member->key = key;
    if (!member->position) {
        vector_add(&heap->members, member);
        member->position = heap->members.count;
    }
    settle(heap, member, member->position);
}

void heap_remove(struct heap *heap, struct heap_member *member)
{
    if (!member->position)
        return;
    struct heap_member *last = heap->members.items[--heap->members.count];
    if (last != member)
        settle(heap, last, member->position);
    member->position = 0;
}

struct heap_member *heap_first(const struct heap *heap)
{
    return heap->members.count ? member_at(heap, 1) : NULL;
}

void heap_cleanup(struct heap *heap)
{
    vector_cleanup(&heap->members);
}
