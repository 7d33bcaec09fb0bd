#include "engine/inputs/table_store.h"

/* Puts packed columns back in the order of a row. */
typedef struct Unpacker {
    const TableStore *table;
    BatchVisitor visitor;
    Arena *arena;
} Unpacker;

typedef struct Application {
    TableStore *table;
    Batch packed;
    const uint64_t *hashes;
    ChangeList changes;
    ChangeList departed; /* freed only once the changes are out */
} Application;

static bool is_among(const size_t *positions, size_t count, size_t position)
{
    for (size_t i = 0; i < count; i++) {
        if (positions[i] == position) {
            return true;
        }
    }
    return false;
}

bool table_store_init(TableStore *table, RowType type, const size_t *key, size_t key_count,
                      Hasher hasher, Memory *memory)
{
    *table = (TableStore){
        .hasher = hasher,
        .column_count = type.count,
        .has_key = key_count > 0,
        .packed_order = memory_allocate_zeroed(memory, type.count, sizeof(size_t)),
        .row_order = memory_allocate_zeroed(memory, type.count, sizeof(size_t)),
        .packed_types = memory_allocate_zeroed(memory, type.count, sizeof(Type)),
    };
    if (table->packed_order == NULL || table->row_order == NULL || table->packed_types == NULL) {
        return false;
    }
    size_t next = 0;
    for (size_t i = 0; i < type.count; i++) {
        while (i >= key_count && is_among(key, key_count, next)) {
            next++;
        }
        size_t position = i < key_count ? key[i] : next++;
        table->packed_order[i] = position;
        table->row_order[position] = i;
        table->packed_types[i] = type.types[position];
    }
    return row_table_init(&table->rows, (RowType){table->packed_types, type.count},
                          table->has_key ? key_count : type.count, sizeof(CountedRow), memory);
}

void table_store_release(TableStore *table)
{
    row_table_release(&table->rows);
    memory_free(table->packed_order);
    memory_free(table->row_order);
    memory_free(table->packed_types);
    *table = (TableStore){0};
}

static bool visit_unpacked(void *context, const Batch *packed)
{
    const Unpacker *unpacker = context;
    Batch batch;
    return batch_pick_columns(&batch, packed, unpacker->table->row_order, packed->column_count,
                              unpacker->arena) &&
           unpacker->visitor.visit(unpacker->visitor.context, &batch);
}

static void take_out(Application *application, CountedRow *row, Time time, int64_t count)
{
    change_list_add(&application->changes, row, time, -count);
    row->count -= count;
    if (row->count == 0) {
        row_table_detach(&application->table->rows, row);
        change_list_add(&application->departed, row, 0, 0);
    }
}

static bool is_equal(const Application *application, const CountedRow *row, size_t index)
{
    return row_store_matches(&application->table->rows.store, row, application->packed.columns,
                             application->packed.column_count, index);
}

static bool insert(Application *application, size_t index)
{
    TableStore *table = application->table;
    const Batch *packed = &application->packed;
    uint64_t hash = application->hashes[index];
    CountedRow *row = row_table_intern_one(&table->rows, packed->columns, hash, index);
    if (row != NULL && table->has_key && row->count > 0) {
        if (is_equal(application, row, index)) {
            return true;
        }
        take_out(application, row, batch_time(packed, index), 1);
        row = row_table_intern_one(&table->rows, packed->columns, hash, index);
    }
    if (row == NULL) {
        return false;
    }
    int64_t count = table->has_key ? 1 : batch_weight(packed, index);
    row->count += count;
    change_list_add(&application->changes, row, batch_time(packed, index), count);
    return true;
}

/* Takes as many copies as there are, and says whether those were enough. */
static bool remove_row(Application *application, size_t index, bool by_key)
{
    const Batch *packed = &application->packed;
    CountedRow *row = row_table_find_one(&application->table->rows, packed->columns,
                                         application->hashes[index], index);
    if (row == NULL || (!by_key && !is_equal(application, row, index))) {
        return false;
    }
    int64_t wanted = -batch_weight(packed, index);
    int64_t count = wanted < row->count ? wanted : row->count;
    take_out(application, row, batch_time(packed, index), count);
    return count == wanted;
}

bool table_store_apply(TableStore *table, const Batch *log, const int64_t *by_key,
                       TableOutput output, Arena *arena)
{
    Application application = {.table = table};
    if (!batch_pick_columns(&application.packed, log, table->packed_order, table->column_count,
                            arena) ||
        !change_list_allocate(&application.changes, 2 * log->count, arena) ||
        !change_list_allocate(&application.departed, log->count, arena)) {
        return false;
    }
    application.hashes = hash_rows(table->hasher, application.packed.columns, table->rows.key_count,
                                   log->count, arena);
    if (application.hashes == NULL) {
        return false;
    }
    row_table_prefetch_slots(&table->rows, application.hashes, log->count);
    for (size_t index = 0; index < log->count; index++) {
        row_table_prefetch_row(&table->rows, application.hashes, index, log->count);
        int64_t weight = batch_weight(log, index);
        if (weight > 0 && !insert(&application, index)) {
            return false;
        }
        if (weight < 0 && !remove_row(&application, index, by_key[index] != 0)) {
            output.report_missing(output.context, log, index);
        }
    }
    Unpacker unpacker = {table, output.changes, arena};
    if (!change_list_flush(&application.changes, &table->rows.store,
                           (BatchVisitor){visit_unpacked, &unpacker}, arena)) {
        return false;
    }
    for (size_t i = 0; i < application.departed.count; i++) {
        row_store_remove(&table->rows.store, application.departed.rows[i]);
    }
    return true;
}

bool table_store_find_duplicate(const TableStore *table, const Batch *batch, size_t *duplicate,
                                Arena *arena)
{
    size_t key_count = table->rows.key_count;
    Batch keys;
    RowTable seen = {0};
    const uint64_t *hashes = NULL;
    if (batch_pick_columns(&keys, batch, table->packed_order, key_count, arena) &&
        row_table_init(&seen, (RowType){table->packed_types, key_count}, key_count,
                       sizeof(TableRow), arena->memory)) {
        hashes = hash_rows(table->hasher, keys.columns, key_count, batch->count, arena);
    }
    bool is_done = hashes != NULL;
    size_t row = 0;
    for (; is_done && row < batch->count; row++) {
        is_done = row_table_intern_one(&seen, keys.columns, hashes[row], row) != NULL;
        if (seen.count <= row ||
            row_table_find_one(&table->rows, keys.columns, hashes[row], row) != NULL) {
            break;
        }
    }
    row_table_release(&seen);
    *duplicate = row;
    return is_done;
}

bool table_store_add(TableStore *table, const Batch *changes, Arena *arena)
{
    Batch packed;
    return batch_pick_columns(&packed, changes, table->packed_order, table->column_count, arena) &&
           row_table_add_counts(&table->rows, &packed, table->hasher, arena);
}

/* For each row, the one that has its key, or NULL. */
static void **find_rows(const TableStore *table, const Batch *batch, Batch *packed, Arena *arena)
{
    if (!batch_pick_columns(packed, batch, table->packed_order, table->column_count, arena)) {
        return NULL;
    }
    const uint64_t *hashes =
        hash_rows(table->hasher, packed->columns, table->rows.key_count, batch->count, arena);
    return hashes == NULL
               ? NULL
               : row_table_find(&table->rows, packed->columns, hashes, batch->count, arena);
}

int64_t *table_store_count(const TableStore *table, const Batch *batch, Arena *arena)
{
    Batch packed;
    void **rows = find_rows(table, batch, &packed, arena);
    int64_t *counts = rows == NULL ? NULL : arena_allocate(arena, batch->count * sizeof *counts);
    for (size_t i = 0; counts != NULL && i < batch->count; i++) {
        const CountedRow *row = rows[i];
        bool matches = row != NULL && row_store_matches(&table->rows.store, row, packed.columns,
                                                        table->column_count, i);
        counts[i] = matches ? row->count : 0;
    }
    return counts;
}

bool table_store_visit_key(const TableStore *table, const Batch *batch, BatchVisitor visitor,
                           Arena *arena)
{
    Batch packed;
    void **rows = find_rows(table, batch, &packed, arena);
    if (rows == NULL || rows[0] == NULL) {
        return rows != NULL;
    }
    Time time = 0;
    ChangeList found = {rows, &time, &((CountedRow *)rows[0])->count, 1, 1};
    Unpacker unpacker = {table, visitor, arena};
    return change_list_flush(&found, &table->rows.store, (BatchVisitor){visit_unpacked, &unpacker},
                             arena);
}

static bool subtract(void *context, const Batch *batch)
{
    const Subtraction *subtraction = context;
    int64_t *weights = table_store_count(subtraction->table, batch, subtraction->arena);
    uint32_t *rows = arena_allocate(subtraction->arena, batch->count * sizeof *rows);
    if (weights == NULL || rows == NULL) {
        return false;
    }
    size_t count = 0;
    for (size_t row = 0; row < batch->count; row++) {
        weights[row] = batch_weight(batch, row) - weights[row];
        rows[count] = (uint32_t)row;
        count += weights[row] > 0;
    }
    Batch rest = *batch;
    rest.weights.each = weights;
    return batch_visit_rows(&rest, rows, count, batch->count, subtraction->visitor,
                            subtraction->arena);
}

BatchVisitor subtraction_visitor(Subtraction *subtraction)
{
    return (BatchVisitor){subtract, subtraction};
}

bool table_store_visit(const TableStore *table, size_t piece_rows, BatchVisitor visitor,
                       Arena *arena)
{
    Unpacker unpacker = {table, visitor, arena};
    return row_table_visit_counted(&table->rows, 0, piece_rows,
                                   (BatchVisitor){visit_unpacked, &unpacker}, arena);
}
