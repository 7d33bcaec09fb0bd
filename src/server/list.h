/* A doubly linked ring of links that lie inside their items. It never allocates. */
#ifndef WEIR_SERVER_LIST_H
#define WEIR_SERVER_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* The head of a list is a link without an item. A link that is in no list points to itself. */
typedef struct Link {
    struct Link *previous;
    struct Link *next;
    void *item;
} Link;

static inline void link_init(Link *link, void *item)
{
    *link = (Link){.previous = link, .next = link, .item = item};
}

static inline bool link_is_listed(const Link *link)
{
    return link->next != link;
}

static inline void link_remove(Link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    link_init(link, link->item);
}

static inline bool list_is_empty(const Link *list)
{
    return list->next == list;
}

/* NULL if it is empty. */
static inline void *list_first(const Link *list)
{
    return list->next->item;
}

/* A link that is in a list already keeps its place. */
static inline void list_add(Link *list, Link *link)
{
    if (!link_is_listed(link)) {
        link->previous = list->previous;
        link->next = list;
        list->previous->next = link;
        list->previous = link;
    }
}

/* Removes the first item and returns it, or NULL. */
static inline void *list_take(Link *list)
{
    Link *first = list->next;
    link_remove(first);
    return first->item;
}

/* Makes `to` a list of all that `from` had, and leaves that empty. */
static inline void list_move(Link *to, Link *from)
{
    link_init(to, NULL);
    list_add(from, to);
    link_remove(from);
}

#endif
