#include "engine/statements/transaction.h"

#include <string.h>

#include "engine/statements/statement.h"

void input_drop_delta(Input *input)
{
    Delta *delta = input->delta;
    if (delta == NULL) {
        return;
    }
    input->delta = NULL;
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
    if (input->delta != NULL) {
        arena_clear(&input->delta->arena);
        return input->delta;
    }
    Delta *delta = memory_allocate_zeroed(memory, 1, sizeof *delta + (count + 1) * sizeof(Type));
    if (delta == NULL) {
        return NULL;
    }
    input->delta = delta;
    for (size_t i = 0; i <= count; i++) {
        delta->log_types[i] = i < count ? input->schema.columns[i].type : type_of(TYPE_BOOLEAN);
    }
    /* The script of an earlier statement may be gone by the time of the commit. */
    delta->place = input->engine->transaction.is_open ? (Place){0} : place;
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
    Delta *delta = input->delta;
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

static void forget(weir *engine)
{
    Transaction *transaction = &engine->transaction;
    for (Input *input = engine->inputs; input != NULL; input = input->next) {
        input_drop_delta(input);
    }
    arena_release(&transaction->arena);
    *transaction = (Transaction){0};
    arena_init(&transaction->arena, &engine->memory);
}

static bool submit_deltas(weir *engine)
{
    const NewRows *first = NULL;
    const NewRows **link = &first;
    for (Input *input = engine->inputs; input != NULL; input = input->next) {
        if (input->delta == NULL || input->delta->log.count == 0) {
            continue;
        }
        Batch log = row_buffer_view(&input->delta->log, 0);
        NewRows rows = {input,
                        log.count,
                        log.columns,
                        input->delta->place,
                        .weights = log.weights,
                        .are_revisions = log.columns[log.column_count - 1].values};
        NewRows *part = arena_copy(&engine->scratch, &rows, sizeof rows);
        if (part == NULL || input_find(engine, (AstName){.text = input->schema.name}) == NULL) {
            return false;
        }
        *link = part;
        link = &part->next;
    }
    return first == NULL || sequencer_submit(engine, (Event){.kind = EVENT_COMMIT, .rows = first});
}

bool transaction_begin(weir *engine)
{
    if (engine->transaction.is_open) {
        engine_notice(engine, "", "there is already a transaction in progress");
        return true;
    }
    engine->transaction.start_ns = transaction_clock_ns(engine);
    engine->transaction.is_open = true;
    return true;
}

void transaction_roll_back(weir *engine)
{
    References created = engine->transaction.created;
    for (size_t i = created.count; i-- > 0;) {
        drop_with_dependants(engine, created.items[i]);
    }
    forget(engine);
}

bool transaction_commit(weir *engine)
{
    if (engine->transaction.has_failed) {
        engine_notice(engine, "", "the transaction had failed, and is rolled back");
        transaction_roll_back(engine);
        return true;
    }
    bool is_done = submit_deltas(engine);
    if (is_done) {
        forget(engine);
    } else {
        transaction_roll_back(engine);
    }
    return is_done;
}

bool transaction_end_statement(weir *engine, bool is_done)
{
    if (engine->transaction.is_open) {
        engine->transaction.has_failed |= !is_done;
        return is_done;
    }
    is_done = is_done && submit_deltas(engine);
    forget(engine);
    return is_done;
}

bool transaction_check(weir *engine)
{
    if (!engine->transaction.has_failed) {
        return true;
    }
    error_set(&engine->error, SQLSTATE_FAILED_TRANSACTION,
              "the transaction has failed, and takes no more statements");
    return error_hint(&engine->error, "end it with ROLLBACK");
}

int64_t transaction_clock_ns(weir *engine)
{
    return engine->transaction.is_open ? engine->transaction.start_ns
                                       : sequencer_read_clock(&engine->sequencer);
}

bool transaction_refuse(weir *engine, const char *action)
{
    if (!engine->transaction.is_open) {
        return true;
    }
    error_set(&engine->error, SQLSTATE_ACTIVE_TRANSACTION,
              "%s cannot run inside a transaction, which could not undo it", action);
    return error_hint(&engine->error, "COMMIT first");
}

bool transaction_note_created(weir *engine, Reference reference)
{
    Transaction *transaction = &engine->transaction;
    if (!transaction->is_open) {
        return true;
    }
    reference.name = arena_copy_text(&transaction->arena, reference.name, strlen(reference.name));
    return reference.name != NULL &&
           arena_append(&transaction->arena, &transaction->created.items,
                        &transaction->created.count, &reference, sizeof reference);
}
