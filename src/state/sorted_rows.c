#include "state/sorted_rows.h"

#include <assert.h>
#include <string.h>

enum {
    NODE_SLOTS = 31, /* the most that a small block of the heap holds */
    MERGED_SLOTS = 20,
};

#define SIGN_BIT (UINT64_C(1) << 63)

typedef struct SortedSlot {
    uint64_t prefix; /* orders as the row does, so that a search seldom has to read a row */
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

bool row_order_init(RowOrder *order, RowStore *store, SortOrder keys)
{
    *order = (RowOrder){store, keys, heap_allocate(&store->heap, (keys.count + 1) * sizeof(Value))};
    return order->probe != NULL;
}

Probe probe_of_row(const RowOrder *order, const void *row, size_t key_count)
{
    for (size_t i = 0; i < key_count; i++) {
        order->probe[i] = row_store_get(order->store, row, order->order.keys[i].column);
    }
    return (Probe){order->probe, key_count};
}

Probe probe_of_columns(const RowOrder *order, const Vector *columns, size_t index)
{
    for (size_t i = 0; i < order->order.count; i++) {
        order->probe[i] = vector_get(&columns[order->order.keys[i].column], index);
    }
    return (Probe){order->probe, order->order.count};
}

int probe_compare(const RowOrder *order, Probe probe, const void *row)
{
    for (size_t i = 0; i < probe.count; i++) {
        SortKey key = order->order.keys[i];
        Value value = row_store_get(order->store, row, key.column);
        if (value.is_null != probe.values[i].is_null) {
            return value.is_null == key.nulls_first ? 1 : -1;
        }
        int comparison = datum_compare(order->store->columns[key.column].storage,
                                       &probe.values[i].as, &value.as);
        if (comparison != 0) {
            return key.is_descending ? -comparison : comparison;
        }
    }
    return 0;
}

static uint64_t prefix_of_datum(Storage storage, const Datum *datum)
{
    uint64_t word = datum->words[0];
    switch (storage) {
    case STORAGE_INTEGER:
        return word ^ SIGN_BIT;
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

static uint64_t prefix_of_value(const RowOrder *order, const Value *value)
{
    SortKey key = order->order.keys[0];
    if (value->is_null) {
        return key.nulls_first ? 0 : UINT64_MAX;
    }
    uint64_t prefix = prefix_of_datum(order->store->columns[key.column].storage, &value->as);
    return key.is_descending ? ~prefix : prefix;
}

static bool is_leaf(const SortedNode *node)
{
    return node->slots[0].child == NULL;
}

/* The weight of the rows for which `probe_compare` is at least `least`. */
static int64_t weight_before(const SortedRows *tree, const RowOrder *order, Probe probe, int least)
{
    if (probe.count == 0) {
        return least > 0 ? 0 : tree->weight;
    }
    uint64_t prefix = prefix_of_value(order, &probe.values[0]);
    int64_t offset = 0;
    for (const SortedNode *node = tree->root; node != NULL;) {
        size_t low = 0;
        for (size_t high = node->count; low < high;) {
            size_t middle = (low + high) / 2;
            const SortedSlot *slot = &node->slots[middle];
            bool is_before = slot->prefix == prefix
                                 ? probe_compare(order, probe, slot->row) >= least
                                 : slot->prefix < prefix;
            low = is_before ? middle + 1 : low;
            high = is_before ? high : middle;
        }
        if (low == 0) {
            break;
        }
        size_t passed = is_leaf(node) ? low : low - 1;
        for (size_t i = 0; i < passed; i++) {
            offset += node->slots[i].weight;
        }
        node = node->slots[low - 1].child;
    }
    return offset;
}

int64_t sorted_rows_start_of(const SortedRows *tree, const RowOrder *order, Probe probe)
{
    return weight_before(tree, order, probe, 1);
}

int64_t sorted_rows_end_of(const SortedRows *tree, const RowOrder *order, Probe probe)
{
    return weight_before(tree, order, probe, 0);
}

/* The slot that holds an offset, which is made relative to that slot. */
static size_t find_slot(const SortedNode *node, int64_t *offset)
{
    size_t i = 0;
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
    size_t i = find_slot(node, &within);
    while (!is_leaf(node)) {
        node = node->slots[i].child;
        i = find_slot(node, &within);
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
    memmove(&node->slots[i + 1], &node->slots[i], (node->count++ - i) * sizeof slot);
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
    tree->root = make_node(heap, 2 * full->capacity + 1, full->slots, full->count);
    free_node(heap, full);
    return tree->root != NULL;
}

/* A full node is split on the way down, so its parent always has room. */
static bool insert_below(Heap *heap, SortedNode *node, int64_t offset, SortedSlot added)
{
    int64_t within = offset;
    size_t i = find_slot(node, &within);
    if (is_leaf(node)) {
        insert_slot(node, i + (within > 0), added);
        return true;
    }
    SortedSlot *slot = &node->slots[i];
    if (slot->child->count == NODE_SLOTS) {
        return split_child(heap, node, i) && insert_below(heap, node, offset, added);
    }
    slot->weight += added.weight;
    if (within == 0) {
        slot->prefix = added.prefix;
        slot->row = added.row;
    }
    return insert_below(heap, slot->child, within, added);
}

bool sorted_rows_insert(SortedRows *tree, const RowOrder *order, int64_t offset, void *row,
                        int64_t weight)
{
    Heap *heap = &order->store->heap;
    SortedSlot added = {.row = row, .weight = weight};
    if (order->order.count > 0) {
        Value first = row_store_get(order->store, row, order->order.keys[0].column);
        added.prefix = prefix_of_value(order, &first);
    }
    tree->weight += weight;
    if (tree->root == NULL) {
        tree->root = make_node(heap, 1, &added, 1);
        return tree->root != NULL;
    }
    return (tree->root->count < tree->root->capacity || enlarge_root(tree, heap)) &&
           insert_below(heap, tree->root, offset, added);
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

static void adjust_below(Heap *heap, SortedNode *node, int64_t offset, int64_t change)
{
    size_t i = find_slot(node, &offset);
    SortedSlot *slot = &node->slots[i];
    SortedNode *child = slot->child;
    slot->weight += change;
    assert(slot->weight >= 0);
    if (child != NULL) {
        adjust_below(heap, child, offset, change);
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
    adjust_below(heap, tree->root, offset, change);
    while (tree->root != NULL &&
           (tree->root->count == 0 || (tree->root->count == 1 && !is_leaf(tree->root)))) {
        SortedNode *root = tree->root;
        tree->root = root->count == 0 ? NULL : root->slots[0].child;
        free_node(heap, root);
    }
}
