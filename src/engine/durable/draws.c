/* The results of volatile calls, which a replay must give again. */
#include "engine/durable/folder.h"

#include <string.h>

struct Draws {
    Draws *next;
    uint64_t query_id;
    Type type;
    RowQueue results;
    char function[];
};

static Draws *find_draws(const Recovery *recovery, uint64_t query_id, const char *function)
{
    Draws *draws = recovery->draws;
    while (draws != NULL &&
           (draws->query_id != query_id || strcmp(draws->function, function) != 0)) {
        draws = draws->next;
    }
    return draws;
}

bool draws_add(weir *engine, Transfer *transfer)
{
    Recovery *recovery = engine->folder->recovery;
    uint64_t query_id;
    const char *function;
    Batch results;
    transfer_unsigned(transfer, &query_id);
    transfer_text(transfer, &function);
    transfer_batch(transfer, &results);
    if (results.column_count != 1 || results.columns[0].values == NULL) {
        return transfer_reject(transfer);
    }
    Draws *draws = find_draws(recovery, query_id, function);
    if (draws == NULL) {
        size_t name_bytes = strlen(function) + 1;
        draws = memory_allocate(&engine->memory, sizeof *draws + name_bytes);
        if (draws == NULL) {
            return false;
        }
        *draws = (Draws){recovery->draws, query_id, .type = results.columns[0].type};
        memcpy(draws->function, function, name_bytes);
        row_queue_init(&draws->results, (RowType){&draws->type, 1}, &engine->memory);
        recovery->draws = draws;
    }
    return type_equals(draws->type, results.columns[0].type)
               ? row_queue_push(&draws->results, &results)
               : transfer_reject(transfer);
}

void draws_free(Recovery *recovery)
{
    while (recovery->draws != NULL) {
        Draws *draws = recovery->draws;
        recovery->draws = draws->next;
        row_queue_release(&draws->results);
        memory_free(draws);
    }
}

static bool recall(void *context, const Expr *call, Value *result, bool *is_known, Arena *arena)
{
    const Query *query = context;
    const Recovery *recovery = query->engine->folder->recovery;
    Draws *draws = recovery == NULL ? NULL : find_draws(recovery, query->id, call->function.name);
    *is_known = draws != NULL && row_queue_count(&draws->results) > 0 &&
                type_storage(draws->type) == type_storage(call->type);
    Strand first;
    if (!*is_known) {
        return true;
    }
    if (!row_queue_peek(&draws->results, draws->results.head, TIME_NEVER, 1, &first, arena)) {
        return false;
    }
    *result = vector_get(&first.batch.columns[0], 0);
    bool is_kept =
        type_storage(call->type) != STORAGE_STRING || string_keep(&result->as.string, arena);
    row_queue_drop(&draws->results, 1);
    return is_kept;
}

static void record(void *context, const Expr *call, const Vector *results, size_t count)
{
    journal_draw(context, call->function.name, &(Batch){count, results, 1, .weights.all = 1});
}

VolatileLog draws_of(Query *query)
{
    return query->is_stored ? (VolatileLog){recall, record, query} : (VolatileLog){0};
}
