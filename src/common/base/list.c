#include "common/base/list.h"

void list_insert_after(struct list *list, struct list_link *position, struct list_link *link)
{
    assert(!list_linked(link));
    struct list_link **slot = position ? &position->next : &list->first;
    struct list_link *last = list->first ? list->first->previous : link;
    link->next = *slot;
    link->previous = position ? position : last;
    *slot = link;
    (link->next ? link->next : list->first)->previous = link;
    list->count++;
}

void list_append(struct list *list, struct list_link *link)
{
    list_insert_after(list, list_last(list), link);
}

void list_remove(struct list *list, struct list_link *link)
{
    if (!list_linked(link))
        return;
    if (link == list->first)
        list->first = link->next;
    else
        link->previous->next = link->next;
    if (list->first)
        (link->next ? link->next : list->first)->previous = link->previous;
    *link = (struct list_link){ 0 };
    list->count--;
}
