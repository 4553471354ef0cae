/* An intrusive doubly linked list. A zeroed list is empty and a zeroed link is in no list. */
#pragma once

#include "common/base/macros.h"

struct list_link {
    struct list_link *next;
    struct list_link *previous; /* the first link's is the last, so a link in a list never has NULL here */
};

struct list {
    struct list_link *first;
    uint32_t count;
};

static inline void *list_item_at(const struct list_link *link, size_t offset)
{
    return link ? (char *)link - offset : NULL;
}

#define LIST_ITEM(link, type, member) ((type *)list_item_at(link, offsetof(type, member)))
#define LIST_FIRST_ITEM(list, type, member) LIST_ITEM((list)->first, type, member)

/* LIST_EACH (struct entry, entry, &list, link_member) { ... }. The body may remove the current item, and no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LIST_EACH(type, name, list, member)                                                                            \
    for (type *name = LIST_FIRST_ITEM(list, type, member), *name##_next = NULL;                                        \
         name && (name##_next = LIST_ITEM(name->member.next, type, member), true); name = name##_next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool list_linked(const struct list_link *link)
{
    return link->previous != NULL;
}

static inline struct list_link *list_last(const struct list *list)
{
    return list->first ? list->first->previous : NULL;
}

static inline struct list_link *list_before(const struct list *list, const struct list_link *link)
{
    return link == list->first ? NULL : link->previous;
}

/* Puts `link` after `position`, or at the front if that is NULL. */
void list_insert_after(struct list *list, struct list_link *position, struct list_link *link);
void list_append(struct list *list, struct list_link *link);
/* Does nothing for a link that is in no list. */
void list_remove(struct list *list, struct list_link *link);
