/*
 * The values that a minimum or maximum may still come from. "Best" is the one that it wants.
 *
 * When any value may leave, all are kept, in a treap: a search tree that random priorities keep
 * balanced, and that costs a group of one value a single node. When the oldest leaves first, a
 * value is dropped as soon as a better one comes, and the rest form a queue from best to worst.
 */
#ifndef WEIR_STATE_MULTISET_H
#define WEIR_STATE_MULTISET_H

#include "data/value.h"
#include "state/heap.h"

typedef struct MultisetNode {
    Datum value;
    int64_t count;
    struct MultisetNode *better; /* a subtree, or the neighbour in the queue */
    struct MultisetNode *worse;
} MultisetNode;

/* Starts zeroed. */
typedef struct Multiset {
    MultisetNode *best;
    MultisetNode *anchor; /* the treap's root, or the queue's worst end */
} Multiset;

/* What all the sets of one aggregate have in common. */
typedef struct MultisetRules {
    Storage storage;
    bool prefers_greater;
    bool is_queue;
    Heap *heap;
} MultisetRules;

/* Whether `left` is better (negative), the same, or worse (positive). */
static inline int multiset_compare(const MultisetRules *rules, const Datum *left,
                                   const Datum *right)
{
    int order = datum_compare(rules->storage, left, right);
    return rules->prefers_greater ? -order : order;
}

/* A negative weight removes values that were added. A string that goes is retired, not freed. */
bool multiset_update(Multiset *set, const MultisetRules *rules, const Datum *value, int64_t weight);

/* Removes every value, as an update would. */
void multiset_clear(Multiset *set, const MultisetRules *rules);

/* From best to worst: an order in which updates rebuild the set. */
void multiset_visit(const Multiset *set, const MultisetRules *rules,
                    void (*visit)(void *context, const MultisetNode *node), void *context);

#endif
