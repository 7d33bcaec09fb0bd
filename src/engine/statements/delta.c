/* What one transaction has written to one input. */
#include "engine/statements/transaction.h"

Delta *transaction_delta(const Input *input)
{
    Delta *delta = input->engine->session->transaction.deltas;
    while (delta != NULL && delta->input != input) {
        delta = delta->next;
    }
    return delta;
}

void delta_free(Delta *delta)
{
    if (delta->loan.owner != NULL) {
        delta->loan.release(delta->loan.owner);
    }
    row_buffer_release(&delta->log);
    table_store_release(&delta->added);
    table_store_release(&delta->removed);
    arena_release(&delta->arena);
    memory_free(delta);
}

bool input_prepare_to_write(Input *input)
{
    weir *engine = input->engine;
    if (engine->health == ENGINE_WELL && !input_open_whole(input)) {
        engine_fail(engine, ENGINE_BROKEN);
    }
    return engine->health == ENGINE_WELL || engine_refuse_input(engine);
}

static Delta *open_delta(Input *input, Place place)
{
    Memory *memory = &input->engine->memory;
    size_t count = input->schema.column_count;
    Transaction *transaction = &input->engine->session->transaction;
    Delta *delta = transaction_delta(input);
    if (delta != NULL) {
        arena_clear(&delta->arena);
        return delta;
    }
    delta = memory_allocate_zeroed(memory, 1, sizeof *delta + (count + 1) * sizeof(Type));
    if (delta == NULL) {
        return NULL;
    }
    delta->input = input;
    delta->next = transaction->deltas;
    transaction->deltas = delta;
    for (size_t i = 0; i <= count; i++) {
        delta->log_types[i] = i < count ? input->schema.columns[i].type : type_of(TYPE_BOOLEAN);
    }
    /* The script of an earlier statement may be gone by the time of the commit. */
    delta->place = transaction->is_open ? (Place){0} : place;
    arena_init(&delta->arena, memory);
    row_buffer_init(&delta->log, (RowType){delta->log_types, count + 1}, memory);
    bool is_open = !input->schema.is_table || (input_init_store(input, &delta->added, memory) &&
                                               input_init_store(input, &delta->removed, memory));
    return is_open ? delta : NULL;
}

static bool log_change(Delta *delta, const Batch *row, int64_t weight, bool is_revision)
{
    size_t count = delta->log.type.count;
    Value *values = arena_allocate(&delta->arena, count * sizeof *values);
    for (size_t i = 0; values != NULL && i < count; i++) {
        values[i] = i + 1 < count ? vector_get(&row->columns[i], 0) : value_of_integer(is_revision);
    }
    return values != NULL && row_buffer_append_row(&delta->log, values, 0, weight);
}

static bool add_copies(TableStore *store, Batch own, int64_t copies, Arena *arena)
{
    own.weights = (Series){.all = copies};
    return copies == 0 || table_store_add(store, &own, arena);
}

/* The copies that the transaction itself added go first. */
static bool hide_copies(Input *input, const Batch *own, int64_t *copies)
{
    Delta *delta = transaction_delta(input);
    Arena *arena = &delta->arena;
    const int64_t *added = table_store_count(&delta->added, own, arena);
    const int64_t *stored = table_store_count(&input->table, own, arena);
    const int64_t *removed = table_store_count(&delta->removed, own, arena);
    if (added == NULL || stored == NULL || removed == NULL) {
        return false;
    }
    int64_t of_added = time_min(*copies, *added);
    int64_t of_stored = time_min(*copies - of_added, time_max(*stored - *removed, 0));
    *copies = of_added + of_stored;
    return add_copies(&delta->added, *own, -of_added, arena) &&
           add_copies(&delta->removed, *own, of_stored, arena);
}

bool delta_remove(Input *input, const Batch *row, int64_t *copies, Place place)
{
    Delta *delta = open_delta(input, place);
    Batch own;
    return delta != NULL && table_columns_of(input, row, &own, &delta->arena) &&
           hide_copies(input, &own, copies) &&
           (*copies == 0 || log_change(delta, row, -*copies, true));
}

bool delta_add(Input *input, const Batch *row, int64_t copies, bool is_revision, Place place)
{
    Delta *delta = open_delta(input, place);
    if (delta == NULL || !log_change(delta, row, copies, is_revision)) {
        return false;
    }
    Batch own;
    Batch replaced;
    int64_t one = 1;
    return !input->schema.is_table ||
           (table_find(input, row, &replaced, &delta->arena) &&
            (replaced.count == 0 || hide_copies(input, &replaced, &one)) &&
            table_columns_of(input, row, &own, &delta->arena) &&
            add_copies(&delta->added, own, copies, &delta->arena));
}

bool delta_add_new(Input *input, const Batch *rows, Place place)
{
    Delta *delta = open_delta(input, place);
    size_t count = rows->column_count;
    Vector *columns =
        delta == NULL ? NULL : arena_allocate(&delta->arena, (count + 1) * sizeof *columns);
    if (columns == NULL || !vector_of_constant(&columns[count], type_of(TYPE_BOOLEAN), &(Value){0},
                                               rows->count, &delta->arena)) {
        return false;
    }
    memcpy(columns, rows->columns, count * sizeof *columns);
    Batch own;
    return row_buffer_append(&delta->log,
                             &(Batch){rows->count, columns, count + 1, .weights.all = 1}) &&
           (!input->schema.is_table || (table_columns_of(input, rows, &own, &delta->arena) &&
                                        add_copies(&delta->added, own, 1, &delta->arena)));
}

bool delta_borrow(Input *input, Loan loan)
{
    Delta *delta = input_prepare_to_write(input) ? open_delta(input, (Place){0}) : NULL;
    if (delta != NULL) {
        delta->loan = loan;
    }
    return delta != NULL;
}
