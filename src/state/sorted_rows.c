#include "state/sorted_rows.h"

#include <assert.h>
#include <string.h>

enum {
    NODE_SLOTS = 25, /* the most that a small block of the heap holds */
    MERGED_SLOTS = 16,
};

#define SIGN_BIT (UINT64_C(1) << 63)

/* A word for each of a row's first two keys. It orders as rows do, so a search seldom reads one. */
typedef __uint128_t Prefix __attribute__((aligned(8)));

typedef struct SortedSlot {
    Prefix prefix;
    void *row;
    int64_t weight;
    SortedNode *child;
} SortedSlot;

/* Only a root that is a leaf has room for fewer than NODE_SLOTS, so small trees are small. */
struct SortedNode {
    size_t count;
    size_t capacity;
    SortedSlot slots[];
};

/* The bytes of a NULL are zero. */
typedef struct KeyValue {
    const void *datum;
    bool is_null;
} KeyValue;

static inline KeyValue value_in_row(const RowStore *store, const void *row, size_t column)
{
    return (KeyValue){row_store_datum(store, row, column), row_store_is_null(store, row, column)};
}

static inline KeyValue value_in_probe(const RowStore *store, const Probe *probe, size_t column)
{
    if (probe->value != NULL) {
        return (KeyValue){&probe->value->as, probe->value->is_null};
    }
    if (probe->columns == NULL) {
        return value_in_row(store, probe->row, column);
    }
    const Vector *vector = &probe->columns[column];
    size_t width = store->columns[column].storage <= STORAGE_FLOAT ? 8 : 16;
    return (KeyValue){(const char *)vector->values + probe->index * width,
                      vector_is_null(vector, probe->index)};
}

int probe_compare(const RowOrder *order, const Probe *probe, const void *row)
{
    const RowStore *store = order->store;
    for (size_t i = 0; probe->row != row && i < probe->count; i++) {
        const SortKey *key = &order->order.keys[i];
        KeyValue sought = value_in_probe(store, probe, key->column);
        KeyValue held = value_in_row(store, row, key->column);
        if (held.is_null != sought.is_null) {
            return held.is_null == key->nulls_first ? 1 : -1;
        }
        int comparison =
            datum_compare(store->columns[key->column].storage, sought.datum, held.datum);
        if (comparison != 0) {
            return key->is_descending ? -comparison : comparison;
        }
    }
    return 0;
}

/* For all but an integer. */
static uint64_t prefix_of_datum(Storage storage, const void *bytes)
{
    const Datum *datum = bytes;
    uint64_t word = *(const uint64_t *)bytes;
    switch (storage) {
    case STORAGE_FLOAT:
        return (word & SIGN_BIT) != 0 ? ~word : word | SIGN_BIT;
    case STORAGE_DECIMAL:
        return prefix_of_datum(STORAGE_FLOAT, &(Datum){.floating = (double)datum->decimal});
    case STORAGE_STRING:
        word = 0;
        for (size_t i = 0; i < 8 && i < datum->string.length; i++) {
            word |= (uint64_t)(unsigned char)string_bytes(&datum->string)[i] << (56 - 8 * i);
        }
        return word;
    default:
        return 0;
    }
}

static inline uint64_t prefix_of_key(const RowOrder *order, const Probe *probe, size_t index)
{
    SortKey key = order->order.keys[index];
    KeyValue value = value_in_probe(order->store, probe, key.column);
    if (value.is_null) {
        return key.nulls_first ? 0 : UINT64_MAX;
    }
    Storage storage = order->store->columns[key.column].storage;
    uint64_t prefix = storage == STORAGE_INTEGER ? *(const uint64_t *)value.datum ^ SIGN_BIT
                                                 : prefix_of_datum(storage, value.datum);
    return key.is_descending ? ~prefix : prefix;
}

/* The second word counts only if the first stands for one value. A NULL shares the extreme ones. */
static inline Prefix prefix_of_probe(const RowOrder *order, const Probe *probe)
{
    uint64_t first = prefix_of_key(order, probe, 0);
    bool is_exact = order->store->columns[order->order.keys[0].column].storage <= STORAGE_FLOAT &&
                    first != 0 && first != UINT64_MAX;
    return (Prefix)first << 64 |
           (is_exact && probe->count > 1 ? prefix_of_key(order, probe, 1) : 0);
}

static bool is_leaf(const SortedNode *node)
{
    return node->slots[0].child == NULL;
}

/* How many of a node's slots start with a row for which `probe_compare` is at least `least`. */
static inline size_t count_before(const SortedNode *node, const RowOrder *order, const Probe *probe,
                                  Prefix prefix, int least)
{
    /* By prefixes alone first, which needs no branch that could be mispredicted. */
    size_t low = 0;
    for (size_t count = node->count; count > 1;) {
        size_t half = count / 2;
        low += half & (0 - (size_t)(node->slots[low + half - 1].prefix < prefix));
        count -= half;
    }
    low += node->slots[low].prefix < prefix;
    Prefix greatest = probe->count == 1 ? prefix | UINT64_MAX : prefix;
    size_t high = low;
    while (high < node->count && node->slots[high].prefix <= greatest) {
        high++;
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool is_before = probe_compare(order, probe, node->slots[middle].row) >= least;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    return low;
}

/* Of the first `count` slots of a node that weighs `total`. Most leaves have only single rows. */
static inline int64_t weight_of_slots(const SortedNode *node, int64_t total, size_t count)
{
    if (total == (int64_t)node->count) {
        return (int64_t)count;
    }
    int64_t weight = 0;
    for (size_t i = 0; i < count; i++) {
        weight += node->slots[i].weight;
    }
    return weight;
}

/* The weight of the rows for which `probe_compare` is at least `least`. */
static int64_t weight_before(const SortedRows *tree, const RowOrder *order, const Probe *probe,
                             int least)
{
    if (probe->count == 0 || tree->root == NULL) {
        return least > 0 ? 0 : tree->weight;
    }
    Prefix prefix = prefix_of_probe(order, probe);
    int64_t offset = 0;
    int64_t total = tree->weight;
    for (const SortedNode *node = tree->root;;) {
        size_t count = count_before(node, order, probe, prefix, least);
        if (count == 0 || is_leaf(node)) {
            return offset + weight_of_slots(node, total, count);
        }
        offset += weight_of_slots(node, total, count - 1);
        total = node->slots[count - 1].weight;
        node = node->slots[count - 1].child;
    }
}

int64_t sorted_rows_start_of(const SortedRows *tree, const RowOrder *order, const Probe *probe)
{
    return weight_before(tree, order, probe, 1);
}

int64_t sorted_rows_end_of(const SortedRows *tree, const RowOrder *order, const Probe *probe)
{
    return weight_before(tree, order, probe, 0);
}

/* The slot that holds an offset, which is made relative to that slot. The node weighs `total`. */
static inline size_t find_slot(const SortedNode *node, int64_t total, int64_t *offset)
{
    size_t i = 0;
    if (total == (int64_t)node->count) {
        i = (size_t)(*offset < total ? *offset : total - 1);
        *offset -= (int64_t)i;
        return i;
    }
    while (i + 1 < node->count && *offset >= node->slots[i].weight) {
        *offset -= node->slots[i++].weight;
    }
    return i;
}

SortedCursor sorted_rows_at(const SortedRows *tree, int64_t offset)
{
    if (offset >= tree->weight) {
        return (SortedCursor){.offset = tree->weight, .tree = tree};
    }
    int64_t within = offset;
    const SortedNode *node = tree->root;
    size_t i = find_slot(node, tree->weight, &within);
    while (!is_leaf(node)) {
        int64_t total = node->slots[i].weight;
        node = node->slots[i].child;
        i = find_slot(node, total, &within);
    }
    return (SortedCursor){
        node->slots[i].row, offset - within, node->slots[i].weight, tree, node, i};
}

void sorted_cursor_next(SortedCursor *cursor)
{
    cursor->offset += cursor->weight;
    if (++cursor->slot == cursor->leaf->count) {
        *cursor = sorted_rows_at(cursor->tree, cursor->offset);
        return;
    }
    cursor->row = cursor->leaf->slots[cursor->slot].row;
    cursor->weight = cursor->leaf->slots[cursor->slot].weight;
}

static size_t node_bytes(size_t capacity)
{
    return sizeof(SortedNode) + capacity * sizeof(SortedSlot);
}

static SortedNode *make_node(Heap *heap, size_t capacity, const SortedSlot *slots, size_t count)
{
    SortedNode *node = heap_allocate(heap, node_bytes(capacity));
    if (node != NULL) {
        node->count = count;
        node->capacity = capacity;
        memcpy(node->slots, slots, count * sizeof *slots);
    }
    return node;
}

static void free_node(Heap *heap, SortedNode *node)
{
    heap_free(heap, node, node_bytes(node->capacity));
}

static SortedSlot slot_for(SortedNode *child)
{
    SortedSlot slot = {child->slots[0].prefix, child->slots[0].row, 0, child};
    for (size_t i = 0; i < child->count; i++) {
        slot.weight += child->slots[i].weight;
    }
    return slot;
}

static void insert_slot(SortedNode *node, size_t i, SortedSlot slot)
{
    if (i < node->count) {
        memmove(&node->slots[i + 1], &node->slots[i], (node->count - i) * sizeof slot);
    }
    node->count++;
    node->slots[i] = slot;
}

static void remove_slot(SortedNode *node, size_t i)
{
    memmove(&node->slots[i], &node->slots[i + 1], (--node->count - i) * sizeof(SortedSlot));
}

static bool split_child(Heap *heap, SortedNode *parent, size_t i)
{
    SortedNode *full = parent->slots[i].child;
    size_t kept = full->count / 2;
    SortedNode *half = make_node(heap, NODE_SLOTS, full->slots + kept, full->count - kept);
    if (half == NULL) {
        return false;
    }
    full->count = kept;
    parent->slots[i] = slot_for(full);
    insert_slot(parent, i + 1, slot_for(half));
    return true;
}

static bool enlarge_root(SortedRows *tree, Heap *heap)
{
    SortedNode *full = tree->root;
    if (full->capacity == NODE_SLOTS) {
        SortedSlot only = slot_for(full);
        tree->root = make_node(heap, NODE_SLOTS, &only, 1);
        return tree->root != NULL;
    }
    size_t capacity = 2 * full->capacity + 1;
    tree->root =
        make_node(heap, capacity < NODE_SLOTS ? capacity : NODE_SLOTS, full->slots, full->count);
    free_node(heap, full);
    return tree->root != NULL;
}

/* A full node is split on the way down, so its parent always has room. */
static bool insert_below(Heap *heap, SortedNode *node, int64_t total, int64_t offset,
                         const SortedSlot *added)
{
    for (;;) {
        int64_t within = offset;
        size_t i = find_slot(node, total, &within);
        if (is_leaf(node)) {
            insert_slot(node, i + (within > 0), *added);
            return true;
        }
        SortedSlot *slot = &node->slots[i];
        if (slot->child->count == NODE_SLOTS) {
            if (!split_child(heap, node, i)) {
                return false;
            }
            continue;
        }
        total = slot->weight;
        slot->weight += added->weight;
        if (within == 0) {
            slot->prefix = added->prefix;
            slot->row = added->row;
        }
        node = slot->child;
        offset = within;
    }
}

bool sorted_rows_insert(SortedRows *tree, const RowOrder *order, int64_t offset, void *row,
                        int64_t weight)
{
    Heap *heap = &order->store->heap;
    SortedSlot added = {.row = row, .weight = weight};
    if (order->order.count > 0) {
        Probe probe = probe_of_row(row, order->order.count);
        added.prefix = prefix_of_probe(order, &probe);
    }
    tree->weight += weight;
    if (tree->root == NULL) {
        tree->root = make_node(heap, 1, &added, 1);
        return tree->root != NULL;
    }
    return (tree->root->count < tree->root->capacity || enlarge_root(tree, heap)) &&
           insert_below(heap, tree->root, tree->weight - weight, offset, &added);
}

static void merge_with_next(Heap *heap, SortedNode *parent, size_t i)
{
    SortedNode *left = parent->slots[i].child;
    SortedNode *right = parent->slots[i + 1].child;
    if (left->count + right->count > MERGED_SLOTS) {
        return;
    }
    memcpy(left->slots + left->count, right->slots, right->count * sizeof(SortedSlot));
    left->count += right->count;
    parent->slots[i].weight += parent->slots[i + 1].weight;
    remove_slot(parent, i + 1);
    free_node(heap, right);
}

static void adjust_below(Heap *heap, SortedNode *node, int64_t total, int64_t offset,
                         int64_t change)
{
    size_t i = find_slot(node, total, &offset);
    SortedSlot *slot = &node->slots[i];
    SortedNode *child = slot->child;
    slot->weight += change;
    assert(slot->weight >= 0);
    if (child != NULL) {
        adjust_below(heap, child, slot->weight - change, offset, change);
    }
    if (slot->weight == 0) {
        remove_slot(node, i);
    }
    if (child != NULL && child->count == 0) {
        free_node(heap, child);
    } else if (child != NULL) {
        slot->prefix = child->slots[0].prefix;
        slot->row = child->slots[0].row;
        if (node->count > 1 && child->count < MERGED_SLOTS / 2) {
            merge_with_next(heap, node, i > 0 ? i - 1 : 0);
        }
    }
}

void sorted_rows_adjust(SortedRows *tree, const RowOrder *order, int64_t offset, int64_t change)
{
    Heap *heap = &order->store->heap;
    assert(offset < tree->weight);
    tree->weight += change;
    adjust_below(heap, tree->root, tree->weight - change, offset, change);
    while (tree->root != NULL &&
           (tree->root->count == 0 || (tree->root->count == 1 && !is_leaf(tree->root)))) {
        SortedNode *root = tree->root;
        tree->root = root->count == 0 ? NULL : root->slots[0].child;
        free_node(heap, root);
    }
}
