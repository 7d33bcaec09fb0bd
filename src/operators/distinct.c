#include "operators/distinct.h"

typedef struct Pair {
    TableRow row;
    int64_t counts[];
} Pair;

/* Whether its value is always either that of the column or NULL. */
static bool is_part_of(const Expr *argument, const Expr *column)
{
    if (argument->kind == EXPR_CASE && argument->operand_count == 3) {
        const Expr *otherwise = argument->operands[2];
        return otherwise->kind == EXPR_CONSTANT && otherwise->constant.is_null &&
               is_part_of(argument->operands[1], column);
    }
    return argument->kind == EXPR_COLUMN && column->kind == EXPR_COLUMN &&
           argument->column == column->column;
}

static size_t choose_owner(const GroupingSpec *spec, size_t index)
{
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        if (spec->aggregates[i].is_distinct &&
            is_part_of(spec->aggregates[index].argument, spec->aggregates[i].argument)) {
            return i;
        }
    }
    return index;
}

static bool init_pairs(const Distincts *distincts, Distinct *owner, const Expr *argument)
{
    Memory *memory = &distincts->host->memory;
    size_t key_count = distincts->spec->key_count;
    owner->argument = argument;
    owner->types = memory_allocate(memory, (key_count + 1) * sizeof(Type));
    if (owner->types == NULL) {
        return false;
    }
    memcpy(owner->types, distincts->host->node->output.types, key_count * sizeof(Type));
    owner->types[key_count] = argument->type;
    size_t payload_bytes = sizeof(Pair) + (owner->guest_count + 1) * sizeof(int64_t);
    return row_table_init(&owner->pairs, (RowType){owner->types, key_count + 1}, key_count + 1,
                          payload_bytes, memory);
}

bool distincts_init(Distincts *distincts, Operator *host, const GroupingSpec *spec)
{
    Distinct *items = memory_allocate_zeroed(&host->memory, spec->aggregate_count, sizeof *items);
    *distincts = (Distincts){host, spec, items};
    if (items == NULL) {
        return false;
    }
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        if (spec->aggregates[i].is_distinct) {
            Distinct *owner = &items[choose_owner(spec, i)];
            items[i].owner = owner;
            items[i].place = owner == &items[i] ? 0 : ++owner->guest_count;
        }
    }
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        if (items[i].owner == &items[i] &&
            !init_pairs(distincts, &items[i], spec->aggregates[i].argument)) {
            return false;
        }
    }
    return true;
}

void distincts_release(Distincts *distincts)
{
    for (size_t i = 0; distincts->items != NULL && i < distincts->spec->aggregate_count; i++) {
        row_table_release(&distincts->items[i].pairs);
        memory_free(distincts->items[i].types);
    }
    memory_free(distincts->items);
}

/* Finds or makes the pair of each row whose value, its last column, is not NULL. */
static bool find_pairs(const Distincts *distincts, Distinct *owner, Batch rows)
{
    Arena *scratch = operator_scratch(distincts->host);
    const Vector *values = &rows.columns[rows.column_count - 1];
    uint32_t *sources = arena_allocate(scratch, rows.count * sizeof *sources);
    if (sources == NULL) {
        return false;
    }
    size_t count = 0;
    for (size_t row = 0; row < rows.count; row++) {
        sources[count] = (uint32_t)row;
        count += !vector_is_null(values, row);
    }
    if (count < rows.count && !batch_gather(&rows, &rows, sources, count, scratch)) {
        return false;
    }
    owner->sources = sources;
    owner->found_count = count;
    owner->found =
        row_table_intern_batch(&owner->pairs, &rows, distincts->host->environment->hasher, scratch);
    return owner->found != NULL;
}

const int64_t *distincts_weigh(Distincts *distincts, size_t aggregate, const Batch *batch,
                               const Vector *keys, const Vector *values)
{
    Arena *scratch = operator_scratch(distincts->host);
    size_t key_count = distincts->spec->key_count;
    size_t place = distincts->items[aggregate].place;
    Distinct *owner = distincts->items[aggregate].owner;
    Vector *columns = arena_allocate(scratch, (key_count + 1) * sizeof *columns);
    int64_t *weights = arena_allocate_zeroed(scratch, batch->count, sizeof *weights);
    if (columns == NULL || weights == NULL) {
        return NULL;
    }
    memcpy(columns, keys, key_count * sizeof *columns);
    columns[key_count] = place == 0 ? *values : batch->columns[owner->argument->column];
    Batch rows = {.count = batch->count, .columns = columns, .column_count = key_count + 1};
    if (owner->found == NULL && !find_pairs(distincts, owner, rows)) {
        return NULL;
    }
    for (size_t i = 0; i < owner->found_count; i++) {
        size_t row = owner->sources[i];
        int64_t *count = &((Pair *)owner->found[i])->counts[place];
        bool was_present = *count > 0;
        *count += vector_is_null(values, row) ? 0 : batch_weight(batch, row);
        weights[row] = (*count > 0) - was_present;
    }
    return weights;
}

static bool pair_is_unused(const void *pair)
{
    return ((const Pair *)pair)->counts[0] == 0;
}

void distincts_end_batch(Distincts *distincts)
{
    for (size_t i = 0; i < distincts->spec->aggregate_count; i++) {
        Distinct *owner = &distincts->items[i];
        if (owner->found != NULL && distincts->spec->expiry != EXPIRY_NEVER) {
            row_table_sweep(&owner->pairs, owner->found, owner->found_count, pair_is_unused);
        }
        owner->found = NULL;
    }
}

/* A table is swept from its end, since the last row takes the place of one that is removed. */
static bool drop_orphans(const Distincts *distincts, RowTable *pairs, const RowTable *groups)
{
    const Environment *environment = distincts->host->environment;
    Arena *scratch = operator_scratch(distincts->host);
    size_t key_count = distincts->spec->key_count;
    Vector *columns = arena_allocate(scratch, (key_count + 1) * sizeof *columns);
    ArenaMark mark = arena_mark(scratch);
    for (size_t end = pairs->count; end > 0;) {
        size_t count = end < environment->batch_rows ? end : environment->batch_rows;
        end -= count;
        if (columns == NULL ||
            !row_store_gather(&pairs->store, pairs->rows + end, count, columns, scratch)) {
            return false;
        }
        const uint64_t *hashes = hash_rows(environment->hasher, columns, key_count, count, scratch);
        void **found =
            hashes == NULL ? NULL : row_table_find(groups, columns, hashes, count, scratch);
        if (found == NULL) {
            return false;
        }
        for (size_t i = count; i-- > 0;) {
            if (found[i] == NULL) {
                row_table_remove(pairs, pairs->rows[end + i]);
            }
        }
        arena_rewind(scratch, mark);
    }
    return true;
}

bool distincts_drop_orphans(Distincts *distincts, const RowTable *groups)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < distincts->spec->aggregate_count; i++) {
        is_done = drop_orphans(distincts, &distincts->items[i].pairs, groups);
    }
    return is_done;
}

bool distincts_visit(Distincts *distincts, size_t aggregate, Time time, BatchVisitor visitor)
{
    const Distinct *distinct = &distincts->items[aggregate];
    if (distinct->owner == NULL) {
        return true;
    }
    const RowTable *pairs = &distinct->owner->pairs;
    Arena *scratch = operator_scratch(distincts->host);
    ChangeList list;
    if (!change_list_allocate(&list, distincts->host->environment->batch_rows, scratch)) {
        return false;
    }
    for (size_t i = 0; i < pairs->count; i++) {
        Pair *pair = pairs->rows[i];
        if (pair->counts[distinct->place] != 0) {
            change_list_add(&list, pair, time, pair->counts[distinct->place]);
        }
        if (change_list_is_full(&list) &&
            !change_list_flush(&list, &pairs->store, visitor, scratch)) {
            return false;
        }
    }
    return change_list_flush(&list, &pairs->store, visitor, scratch);
}

/* The stored format allows NULL values, which count for nothing. */
bool distincts_load(Distincts *distincts, size_t aggregate, const Batch *batch)
{
    const Distinct *distinct = &distincts->items[aggregate];
    Distinct *owner = distinct->owner;
    if (!find_pairs(distincts, owner, *batch)) {
        return false;
    }
    for (size_t i = 0; i < owner->found_count; i++) {
        Pair *pair = owner->found[i];
        pair->counts[distinct->place] += batch_weight(batch, owner->sources[i]);
    }
    owner->found = NULL;
    return true;
}
