/*
 * A bag of values in their order, which finds the nth value and the commonest in logarithmic time.
 *
 *                 b ×1  (total 6, most 3)
 *                /    \
 *   a ×3 (3, 3)        c ×2 (2, 2)
 *
 * It is a treap with a node for each distinct value. Its shape is random, and no answer shows it.
 */
#ifndef WEIR_STATE_RANK_TREE_H
#define WEIR_STATE_RANK_TREE_H

#include "data/value.h"
#include "state/heap.h"

typedef struct RankNode {
    Datum value;
    int64_t count;
    int64_t total; /* the sum of the counts in the subtree */
    int64_t most;  /* the greatest of them */
    struct RankNode *earlier;
    struct RankNode *later;
} RankNode;

/* Starts zeroed. */
typedef struct RankTree {
    RankNode *root;
} RankTree;

/* What all the trees of one aggregate have in common. */
typedef struct RankRules {
    Storage storage;
    bool is_descending;
    Heap *heap;
} RankRules;

static inline int64_t rank_tree_total(const RankTree *tree)
{
    return tree->root == NULL ? 0 : tree->root->total;
}

/* A negative weight removes values that were added. A string that goes is freed at once. */
bool rank_tree_update(RankTree *tree, const RankRules *rules, const Datum *value, int64_t weight);
void rank_tree_clear(RankTree *tree, const RankRules *rules);

/* `rank` counts from 0, and is below the total. */
const Datum *rank_tree_at(const RankTree *tree, int64_t rank);

/* The earliest of the commonest values. The tree is not empty. */
const Datum *rank_tree_commonest(const RankTree *tree);

/* In order. Stops, and is false, once `visit` is. */
bool rank_tree_visit(const RankTree *tree, bool (*visit)(void *context, const RankNode *node),
                     void *context);

#endif
