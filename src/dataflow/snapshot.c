#include "dataflow/snapshot.h"

#include "data/encoding.h"

/* Part of the format: another seed would put every key in another group. */
#define KEY_GROUP_SEED 0x57454952

void snapshot_init(Snapshot *snapshot, Memory *memory, Arena *scratch)
{
    *snapshot = (Snapshot){.scratch = scratch};
    for (size_t group = 0; group < KEY_GROUP_COUNT; group++) {
        buffer_init(&snapshot->sections[group], memory);
    }
}

void snapshot_release(Snapshot *snapshot)
{
    for (size_t group = 0; group < KEY_GROUP_COUNT; group++) {
        buffer_release(&snapshot->sections[group]);
    }
}

static void begin_run(Buffer *section, size_t node, int part, const Batch *batch)
{
    if (section->length == 0) {
        encode_integer(section, SNAPSHOT_VERSION);
    }
    encode_integer(section, SNAPSHOT_TAG_RUN);
    encode_integer(section, (int64_t)node);
    encode_integer(section, part);
    encode_integer(section, (int64_t)batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++) {
        encode_type(section, batch->columns[i].type);
    }
}

/* The rows of one part all have one type. */
static uint64_t signature_of_run(size_t node, int part)
{
    return (uint64_t)node << 32 | (uint32_t)part;
}

static void write_row(Buffer *section, int64_t ordinal, const Batch *batch, size_t row)
{
    encode_integer(section, SNAPSHOT_TAG_ROW);
    encode_integer(section, ordinal);
    encode_integer(section, batch_time(batch, row));
    encode_integer(section, batch_weight(batch, row));
    for (size_t i = 0; i < batch->column_count; i++) {
        Value value = vector_get(&batch->columns[i], row);
        encode_value(section, batch->columns[i].type, &value);
    }
}

uint64_t *key_group_hashes(const Batch *batch, ColumnList key, Arena *arena)
{
    uint64_t *hashes = arena_allocate(arena, batch->count * sizeof *hashes);
    if (hashes == NULL) {
        return NULL;
    }
    series_copy((int64_t *)hashes, (Series){.all = KEY_GROUP_SEED}, batch->count);
    for (size_t i = 0; i < key.count; i++) {
        vector_hash(&batch->columns[key.positions == NULL ? i : key.positions[i]], batch->count,
                    hashes);
    }
    return hashes;
}

size_t key_group_of_integer(int64_t key)
{
    uint64_t hash = KEY_GROUP_SEED;
    vector_hash(&(Vector){type_of(TYPE_BIGINT), .values = &key}, 1, &hash);
    return hash % KEY_GROUP_COUNT;
}

bool snapshot_write(Snapshot *snapshot, int part, ColumnList key, const Batch *batch)
{
    if (batch->count == 0) {
        return true;
    }
    if (snapshot->bypass.read != NULL) {
        return snapshot->bypass.read(snapshot->bypass.context, snapshot->node, part, batch);
    }
    const uint64_t *hashes = key_group_hashes(batch, key, snapshot->scratch);
    if (hashes == NULL) {
        return false;
    }
    uint64_t run = signature_of_run(snapshot->node, part);
    for (size_t row = 0; row < batch->count; row++) {
        size_t group = hashes[row] % KEY_GROUP_COUNT;
        Buffer *section = &snapshot->sections[group];
        if (section->length == 0 || snapshot->open_runs[group] != run) {
            begin_run(section, snapshot->node, part, batch);
            snapshot->open_runs[group] = run;
        }
        write_row(section, snapshot->row_count++, batch, row);
        if (section->failed) {
            return false;
        }
    }
    return true;
}

static bool write_visited(void *context, const Batch *batch)
{
    const SnapshotPart *part = context;
    return snapshot_write(part->snapshot, part->part, part->key, batch);
}

bool snapshot_write_packed(Snapshot *snapshot, int part, const RowStore *store, void *row,
                           const Buffer *states, Time time, int64_t weight)
{
    Arena *scratch = snapshot->scratch;
    ArenaMark mark = arena_mark(scratch);
    size_t key_count = store->type.count;
    Vector *columns = arena_allocate(scratch, (key_count + 1) * sizeof *columns);
    if (states->failed || states->length > STRING_MAX_BYTES || columns == NULL ||
        !row_store_gather(store, &row, 1, columns, scratch)) {
        return false;
    }
    String bytes = string_of(states->bytes, states->length);
    columns[key_count] = (Vector){.type = type_of(TYPE_BYTEA), .values = &bytes};
    Batch batch = {1, columns, key_count + 1, {.all = time}, {.all = weight}};
    bool is_done = snapshot_write(snapshot, part, (ColumnList){.count = key_count}, &batch);
    arena_rewind(scratch, mark);
    return is_done;
}

BatchVisitor snapshot_part_writer(SnapshotPart *part)
{
    return (BatchVisitor){write_visited, part};
}

bool snapshot_write_keyed(Snapshot *snapshot, int part, const RowStore *keys, void *key,
                          const RowStore *values, RowChange row)
{
    Arena *scratch = snapshot->scratch;
    ArenaMark mark = arena_mark(scratch);
    size_t key_count = keys->type.count;
    size_t count = key_count + values->type.count;
    Vector *columns = arena_allocate(scratch, count * sizeof *columns);
    Batch batch = {1, columns, count, {.all = row.time}, {.all = row.weight}};
    bool is_done = columns != NULL && row_store_gather(keys, &key, 1, columns, scratch) &&
                   row_store_gather(values, &row.row, 1, columns + key_count, scratch) &&
                   snapshot_write(snapshot, part, (ColumnList){.count = key_count}, &batch);
    arena_rewind(scratch, mark);
    return is_done;
}
