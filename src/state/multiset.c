#include "state/multiset.h"

#include <assert.h>

#include "base/hash.h"

static MultisetNode *make_node(const MultisetRules *rules, const Datum *value, int64_t count)
{
    MultisetNode *node = heap_allocate(rules->heap, sizeof *node);
    if (node == NULL) {
        return NULL;
    }
    *node = (MultisetNode){.value.words = {value->words[0], value->words[1]}, .count = count};
    if (rules->storage == STORAGE_STRING && !heap_keep_string(rules->heap, &node->value.string)) {
        return NULL;
    }
    return node;
}

static void free_node(const MultisetRules *rules, MultisetNode *node)
{
    if (rules->storage == STORAGE_STRING) {
        heap_retire_string(rules->heap, &node->value.string);
    }
    heap_free(rules->heap, node, sizeof *node);
}

static bool queue_add(Multiset *set, const MultisetRules *rules, const Datum *value, int64_t weight)
{
    MultisetNode *last = set->anchor;
    while (last != NULL) {
        int order = multiset_compare(rules, value, &last->value);
        if (order == 0) {
            last->count += weight;
            last->worse = NULL;
            set->anchor = last;
            return true;
        }
        if (order > 0) {
            break;
        }
        MultisetNode *outdone = last;
        last = last->better;
        free_node(rules, outdone);
    }
    MultisetNode *node = make_node(rules, value, weight);
    if (node == NULL) {
        return false;
    }
    node->better = last;
    *(last == NULL ? &set->best : &last->worse) = node;
    set->anchor = node;
    return true;
}

/* The oldest value is either the best one, or was dropped for a better one that is still here. */
static void queue_remove(Multiset *set, const MultisetRules *rules, const Datum *value,
                         int64_t weight)
{
    MultisetNode *best = set->best;
    if (!datum_is_identical(rules->storage, value, &best->value)) {
        return;
    }
    best->count += weight;
    if (best->count == 0) {
        set->best = best->worse;
        *(best->worse == NULL ? &set->anchor : &best->worse->better) = NULL;
        free_node(rules, best);
    }
}

/* A node's address is as good as a random number once it is hashed, and needs no room. */
static uint64_t priority_of(const MultisetNode *node)
{
    return hash_word(0, hash_word(0, (uintptr_t)node));
}

/* Joins two treaps, all of whose first is better than the second. */
static MultisetNode *treap_join(MultisetNode *better, MultisetNode *worse)
{
    MultisetNode *root = NULL;
    MultisetNode **link = &root;
    while (better != NULL && worse != NULL) {
        if (priority_of(better) > priority_of(worse)) {
            *link = better;
            link = &better->worse;
            better = better->worse;
        } else {
            *link = worse;
            link = &worse->better;
            worse = worse->better;
        }
    }
    *link = better != NULL ? better : worse;
    return root;
}

/* Puts a new node where its priority belongs, and splits what was there into its subtrees. */
static void treap_insert(Multiset *set, const MultisetRules *rules, MultisetNode *node)
{
    MultisetNode **link = &set->anchor;
    uint64_t priority = priority_of(node);
    while (*link != NULL && priority_of(*link) > priority) {
        bool is_better = multiset_compare(rules, &node->value, &(*link)->value) < 0;
        link = is_better ? &(*link)->better : &(*link)->worse;
    }
    MultisetNode *rest = *link;
    *link = node;

    MultisetNode **better = &node->better;
    MultisetNode **worse = &node->worse;
    while (rest != NULL) {
        if (multiset_compare(rules, &rest->value, &node->value) < 0) {
            *better = rest;
            better = &rest->worse;
            rest = rest->worse;
        } else {
            *worse = rest;
            worse = &rest->better;
            rest = rest->better;
        }
    }
    *better = NULL;
    *worse = NULL;
}

static void treap_remove(Multiset *set, const MultisetRules *rules, MultisetNode **link)
{
    MultisetNode *node = *link;
    *link = treap_join(node->better, node->worse);
    if (node == set->best) {
        set->best = set->anchor;
        while (set->best != NULL && set->best->better != NULL) {
            set->best = set->best->better;
        }
    }
    free_node(rules, node);
}

static bool treap_update(Multiset *set, const MultisetRules *rules, const Datum *value,
                         int64_t weight)
{
    MultisetNode **link = &set->anchor;
    while (*link != NULL) {
        int order = multiset_compare(rules, value, &(*link)->value);
        if (order == 0) {
            (*link)->count += weight;
            if ((*link)->count == 0) {
                treap_remove(set, rules, link);
            }
            return true;
        }
        link = order < 0 ? &(*link)->better : &(*link)->worse;
    }
    assert(weight > 0);
    MultisetNode *node = make_node(rules, value, weight);
    if (node == NULL) {
        return false;
    }
    treap_insert(set, rules, node);
    if (set->best == NULL || multiset_compare(rules, value, &set->best->value) < 0) {
        set->best = node;
    }
    return true;
}

bool multiset_update(Multiset *set, const MultisetRules *rules, const Datum *value, int64_t weight)
{
    if (!rules->is_queue) {
        return treap_update(set, rules, value, weight);
    }
    if (weight > 0) {
        return queue_add(set, rules, value, weight);
    }
    queue_remove(set, rules, value, weight);
    return true;
}

static void free_nodes(const MultisetRules *rules, MultisetNode *node)
{
    while (node != NULL) {
        MultisetNode *worse = node->worse;
        if (!rules->is_queue) {
            free_nodes(rules, node->better);
        }
        free_node(rules, node);
        node = worse;
    }
}

void multiset_clear(Multiset *set, const MultisetRules *rules)
{
    free_nodes(rules, rules->is_queue ? set->best : set->anchor);
    *set = (Multiset){0};
}

static void treap_visit(const MultisetNode *node,
                        void (*visit)(void *context, const MultisetNode *node), void *context)
{
    for (; node != NULL; node = node->worse) {
        treap_visit(node->better, visit, context);
        visit(context, node);
    }
}

void multiset_visit(const Multiset *set, const MultisetRules *rules,
                    void (*visit)(void *context, const MultisetNode *node), void *context)
{
    if (!rules->is_queue) {
        treap_visit(set->anchor, visit, context);
        return;
    }
    for (const MultisetNode *node = set->best; node != NULL; node = node->worse) {
        visit(context, node);
    }
}
