/* The results of volatile calls, which a replay must give again. */
#include "engine/durable/folder.h"

#include "base/hash.h"

typedef struct DrawnValue {
    struct DrawnValue *next;
    Storage storage;
    Value value;
} DrawnValue;

/* The results for one query's one key, in their order. */
typedef struct DrawnKey {
    TableRow row;
    DrawnValue *first;
    DrawnValue *last;
} DrawnKey;

static const Type KEY_TYPE = {.kind = TYPE_BIGINT};

bool draws_init(Draws *draws, Memory *memory)
{
    draws->waiting_count = 0;
    arena_init(&draws->values, memory);
    return row_table_init(&draws->keys, (RowType){&KEY_TYPE, 1}, 1, sizeof(DrawnKey), memory);
}

void draws_release(Draws *draws)
{
    row_table_release(&draws->keys);
    arena_release(&draws->values);
}

static bool add_one(Draws *draws, uint64_t key, const Vector *results, size_t row)
{
    DrawnValue drawn = {NULL, type_storage(results->type), vector_get(results, row)};
    if (drawn.storage == STORAGE_STRING && !string_keep(&drawn.value.as.string, &draws->values)) {
        return false;
    }
    DrawnValue *kept = arena_copy(&draws->values, &drawn, sizeof drawn);
    DrawnKey *known =
        row_table_intern_one(&draws->keys, &(Vector){KEY_TYPE, .values = &key}, key, 0);
    if (kept == NULL || known == NULL) {
        return false;
    }
    *(known->first == NULL ? &known->first : &known->last->next) = kept;
    known->last = kept;
    draws->waiting_count++;
    return true;
}

bool draws_add(Draws *draws, Transfer *transfer)
{
    uint64_t query_id;
    Batch drawn;
    transfer_unsigned(transfer, &query_id);
    transfer_batch(transfer, &drawn);
    if (drawn.column_count != 2 || drawn.columns[0].values == NULL ||
        drawn.columns[1].values == NULL) {
        return transfer_reject(transfer);
    }
    if (draws->waiting_count == 0) {
        row_table_clear(&draws->keys);
        arena_clear(&draws->values);
    }
    const uint64_t *keys = drawn.columns[0].values;
    bool is_done = true;
    for (size_t row = 0; is_done && row < drawn.count; row++) {
        is_done = add_one(draws, hash_word(keys[row], query_id), &drawn.columns[1], row);
    }
    return is_done;
}

static bool recall(void *context, uint64_t key, Type type, Value *result)
{
    const Query *query = context;
    Recovery *recovery = query->engine->folder->recovery;
    if (recovery == NULL) {
        return false;
    }
    key = hash_word(key, query->id);
    DrawnKey *known =
        row_table_find_one(&recovery->draws.keys, &(Vector){KEY_TYPE, .values = &key}, key, 0);
    if (known == NULL || known->first == NULL || known->first->storage != type_storage(type)) {
        return false;
    }
    *result = known->first->value;
    known->first = known->first->next;
    recovery->draws.waiting_count--;
    return true;
}

static void record(void *context, const Batch *keys_and_results)
{
    journal_draw(context, *keys_and_results);
}

VolatileLog draws_of(Query *query)
{
    return query->is_stored ? (VolatileLog){recall, record, query} : (VolatileLog){0};
}
