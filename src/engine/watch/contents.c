#include "engine/watch/contents.h"

#include "state/sorted_rows.h"

/* The first rows so far, as a heap with the last of them on top. */
typedef struct Leaders {
    RowOrder order;
    void **rows;
    size_t count;
} Leaders;

bool contents_init(Contents *contents, RowType type, SortOrder order, Hasher hasher, Memory *memory)
{
    *contents = (Contents){.hasher = hasher, .order = order, .changed_at = TIME_BEFORE_ALL};
    return row_table_init(&contents->rows, type, type.count, sizeof(CountedRow), memory);
}

void contents_release(Contents *contents)
{
    row_table_release(&contents->rows);
}

bool contents_apply(Contents *contents, const Batch *changes, Arena *arena)
{
    for (size_t row = 0; row < changes->count; row++) {
        contents->row_count += batch_weight(changes, row);
    }
    contents->changed_at = batch_time(changes, changes->count - 1);
    return row_table_add_counts(&contents->rows, changes, contents->hasher, arena);
}

static bool comes_before(const Leaders *leaders, const void *left, const void *right)
{
    Probe probe = probe_of_row(left, leaders->order.order.count);
    return probe_compare(&leaders->order, &probe, right) < 0;
}

/* Puts the row in the place of the one at `position`, or below that. */
static void sink(Leaders *leaders, size_t position, void *row)
{
    void **rows = leaders->rows;
    for (size_t child; (child = 2 * position + 1) < leaders->count; position = child) {
        child += child + 1 < leaders->count && comes_before(leaders, rows[child], rows[child + 1]);
        if (!comes_before(leaders, row, rows[child])) {
            break;
        }
        rows[position] = rows[child];
    }
    rows[position] = row;
}

/*
 * Rows often lie in order, or against it. Starting from the better end spares nearly all of them
 * the heap.
 */
static void find_leaders(Leaders *leaders, const RowTable *table)
{
    size_t last = table->count - 1;
    bool goes_back = comes_before(leaders, table->rows[last], table->rows[0]);
    for (size_t i = 0; i < leaders->count; i++) {
        leaders->rows[i] = table->rows[goes_back ? last - i : i];
    }
    for (size_t i = leaders->count / 2; i-- > 0;) {
        sink(leaders, i, leaders->rows[i]);
    }
    for (size_t i = leaders->count; i < table->count; i++) {
        void *row = table->rows[goes_back ? last - i : i];
        if (comes_before(leaders, row, leaders->rows[0])) {
            sink(leaders, 0, row);
        }
    }
}

static void sort_leaders(Leaders heap)
{
    while (heap.count > 1) {
        void *displaced = heap.rows[--heap.count];
        heap.rows[heap.count] = heap.rows[0];
        sink(&heap, 0, displaced);
    }
}

bool contents_read_first(Contents *contents, size_t most, Batch *first, Arena *arena)
{
    RowTable *table = &contents->rows;
    size_t column_count = table->store.type.count;
    Leaders leaders = {{&table->store, contents->order},
                       arena_allocate(arena, most * sizeof(void *)),
                       most < table->count ? most : table->count};
    void **copies = arena_allocate(arena, most * sizeof(void *));
    Vector *columns = arena_allocate(arena, column_count * sizeof *columns);
    if (leaders.rows == NULL || copies == NULL || columns == NULL) {
        return false;
    }
    if (leaders.count > 0) {
        find_leaders(&leaders, table);
        sort_leaders(leaders);
    }
    size_t count = 0;
    for (size_t i = 0; i < leaders.count; i++) {
        const CountedRow *row = leaders.rows[i];
        for (int64_t copy = 0; copy < row->count && count < most; copy++) {
            copies[count++] = leaders.rows[i];
        }
    }
    *first = (Batch){count, columns, column_count, .weights.all = 1};
    return row_store_gather(&table->store, copies, count, columns, arena);
}
