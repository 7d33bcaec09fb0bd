#include "state/rank_tree.h"

#include <assert.h>

#include "base/hash.h"

/* A node's address is as good as a random number once it is hashed, and needs no room. */
static uint64_t priority_of(const RankNode *node)
{
    return hash_word(0, hash_word(0, (uintptr_t)node));
}

static int64_t total_of(const RankNode *node)
{
    return node == NULL ? 0 : node->total;
}

static int64_t most_of(const RankNode *node)
{
    return node == NULL ? 0 : node->most;
}

static RankNode *summarize(RankNode *node)
{
    int64_t earlier = most_of(node->earlier);
    int64_t later = most_of(node->later);
    int64_t most = earlier > later ? earlier : later;
    node->most = most > node->count ? most : node->count;
    node->total = total_of(node->earlier) + node->count + total_of(node->later);
    return node;
}

static RankNode *make_node(const RankRules *rules, const Datum *value, int64_t count)
{
    assert(count > 0);
    RankNode *node = heap_allocate(rules->heap, sizeof *node);
    if (node == NULL) {
        return NULL;
    }
    *node = (RankNode){.value = *value, .count = count};
    if (rules->storage == STORAGE_STRING && !heap_keep_string(rules->heap, &node->value.string)) {
        return NULL;
    }
    return summarize(node);
}

static void free_node(const RankRules *rules, RankNode *node)
{
    if (rules->storage == STORAGE_STRING) {
        heap_free_string(rules->heap, &node->value.string);
    }
    heap_free(rules->heap, node, sizeof *node);
}

/* Joins two treaps, all of whose first comes before the second. */
static RankNode *join(RankNode *earlier, RankNode *later)
{
    if (earlier == NULL || later == NULL) {
        return earlier != NULL ? earlier : later;
    }
    if (priority_of(earlier) > priority_of(later)) {
        earlier->later = join(earlier->later, later);
        return summarize(earlier);
    }
    later->earlier = join(earlier, later->earlier);
    return summarize(later);
}

/* Swaps a node with its child, and returns the child. */
static RankNode *rotate(RankNode *node, RankNode *child)
{
    if (child == node->earlier) {
        node->earlier = child->later;
        child->later = summarize(node);
    } else {
        node->later = child->earlier;
        child->earlier = summarize(node);
    }
    return summarize(child);
}

static bool update(RankNode **link, const RankRules *rules, const Datum *value, int64_t weight)
{
    RankNode *node = *link;
    if (node == NULL) {
        *link = make_node(rules, value, weight);
        return *link != NULL;
    }
    int order = datum_compare(rules->storage, value, &node->value);
    if (order == 0) {
        node->count += weight;
        if (node->count == 0) {
            *link = join(node->earlier, node->later);
            free_node(rules, node);
        } else {
            summarize(node);
        }
        return true;
    }
    RankNode **below = (order < 0) != rules->is_descending ? &node->earlier : &node->later;
    RankNode *old_child = *below;
    if (!update(below, rules, value, weight)) {
        return false;
    }
    RankNode *child = *below;
    bool must_rise = child != old_child && child != NULL && priority_of(child) > priority_of(node);
    *link = must_rise ? rotate(node, child) : summarize(node);
    return true;
}

bool rank_tree_update(RankTree *tree, const RankRules *rules, const Datum *value, int64_t weight)
{
    return update(&tree->root, rules, value, weight);
}

static void free_nodes(const RankRules *rules, RankNode *node)
{
    while (node != NULL) {
        RankNode *later = node->later;
        free_nodes(rules, node->earlier);
        free_node(rules, node);
        node = later;
    }
}

void rank_tree_clear(RankTree *tree, const RankRules *rules)
{
    free_nodes(rules, tree->root);
    tree->root = NULL;
}

const Datum *rank_tree_at(const RankTree *tree, int64_t rank)
{
    const RankNode *node = tree->root;
    while (true) {
        assert(node != NULL);
        int64_t earlier = total_of(node->earlier);
        if (rank < earlier) {
            node = node->earlier;
        } else if (rank < earlier + node->count) {
            return &node->value;
        } else {
            rank -= earlier + node->count;
            node = node->later;
        }
    }
}

const Datum *rank_tree_commonest(const RankTree *tree)
{
    const RankNode *node = tree->root;
    while (true) {
        assert(node != NULL);
        if (most_of(node->earlier) == node->most) {
            node = node->earlier;
        } else if (node->count == node->most) {
            return &node->value;
        } else {
            node = node->later;
        }
    }
}

static bool visit_nodes(const RankNode *node, bool (*visit)(void *context, const RankNode *node),
                        void *context)
{
    for (; node != NULL; node = node->later) {
        if (!visit_nodes(node->earlier, visit, context) || !visit(context, node)) {
            return false;
        }
    }
    return true;
}

bool rank_tree_visit(const RankTree *tree, bool (*visit)(void *context, const RankNode *node),
                     void *context)
{
    return visit_nodes(tree->root, visit, context);
}
