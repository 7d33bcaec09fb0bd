#include "dataflow/snapshot.h"

#include <stdlib.h>

#include "data/encoding.h"
#include "state/hasher.h"

enum {
    TAG_RUN = 1,
    TAG_ROW = 2,
    READ_ROWS = 256,
};

/* Part of the format: another seed would put every key in another group. */
static const Hasher KEY_GROUP_HASHER = {.seed = 0x57454952};

typedef struct Run {
    size_t node;
    int part;
    RowType type;
} Run;

typedef struct SavedRow {
    const Run *run;
    int64_t ordinal;
    Time time;
    int64_t weight;
    Decoder values;
} SavedRow;

typedef struct SavedRows {
    SavedRow *items;
    size_t count;
} SavedRows;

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
    encode_integer(section, TAG_RUN);
    encode_integer(section, (int64_t)node);
    encode_integer(section, part);
    encode_integer(section, (int64_t)batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++) {
        encode_type(section, batch->columns[i].type);
    }
}

static void write_row(Buffer *section, int64_t ordinal, const Batch *batch, size_t row)
{
    encode_integer(section, TAG_ROW);
    encode_integer(section, ordinal);
    encode_integer(section, batch_time(batch, row));
    encode_integer(section, batch_weight(batch, row));
    for (size_t i = 0; i < batch->column_count; i++) {
        Value value = vector_get(&batch->columns[i], row);
        encode_value(section, batch->columns[i].type, &value);
    }
}

bool snapshot_write(Snapshot *snapshot, int part, ColumnList key, const Batch *batch)
{
    if (batch->count == 0) {
        return true;
    }
    Batch keys = *batch;
    if (key.positions != NULL &&
        !batch_pick_columns(&keys, batch, key.positions, key.count, snapshot->scratch)) {
        return false;
    }
    const uint64_t *hashes =
        hash_rows(KEY_GROUP_HASHER, keys.columns, key.count, batch->count, snapshot->scratch);
    if (hashes == NULL) {
        return false;
    }
    bool has_run[KEY_GROUP_COUNT] = {false};
    for (size_t row = 0; row < batch->count; row++) {
        size_t group = hashes[row] % KEY_GROUP_COUNT;
        Buffer *section = &snapshot->sections[group];
        if (!has_run[group]) {
            begin_run(section, snapshot->node, part, batch);
            has_run[group] = true;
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

static const Run *read_run(Decoder *decoder, Arena *scratch)
{
    Run run;
    run.node = (size_t)decode_integer(decoder);
    run.part = (int)decode_integer(decoder);
    run.type.count = (size_t)decode_integer(decoder);
    if (run.type.count > (size_t)(decoder->end - decoder->next)) {
        decoder->failed = true;
        run.type.count = 0;
    }
    Type *types = arena_allocate(scratch, run.type.count * sizeof *types);
    if (types == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < run.type.count; i++) {
        types[i] = decode_type(decoder);
    }
    run.type.types = types;
    return arena_copy(scratch, &run, sizeof run);
}

static SavedRow skim_row(Decoder *decoder, const Run *run)
{
    SavedRow row = {.run = run};
    row.ordinal = decode_integer(decoder);
    row.time = decode_integer(decoder);
    row.weight = decode_integer(decoder);
    row.values = *decoder;
    for (size_t i = 0; i < run->type.count; i++) {
        decode_value(decoder, run->type.types[i]);
    }
    return row;
}

static bool skim_section(const Buffer *section, SavedRows *rows, Arena *scratch, Error *error)
{
    Decoder decoder = decoder_of(section->bytes, section->length);
    int64_t version = decode_integer(&decoder);
    if (version != SNAPSHOT_VERSION) {
        return error_set(error, SQLSTATE_DATA_CORRUPTED,
                         "the saved state has version %lld, but this release reads version %d",
                         (long long)version, SNAPSHOT_VERSION);
    }
    const Run *run = NULL;
    while (decoder_has_more(&decoder)) {
        int64_t tag = decode_integer(&decoder);
        if (tag == TAG_RUN) {
            run = read_run(&decoder, scratch);
            if (run == NULL) {
                return false;
            }
        } else if (tag == TAG_ROW && run != NULL) {
            SavedRow row = skim_row(&decoder, run);
            if (!arena_append(scratch, &rows->items, &rows->count, &row, sizeof row)) {
                return false;
            }
        } else {
            decoder.failed = true;
        }
    }
    return !decoder.failed ||
           error_set(error, SQLSTATE_DATA_CORRUPTED, "the saved state is damaged");
}

static int compare_saved_rows(const void *left_item, const void *right_item)
{
    const SavedRow *left = left_item;
    const SavedRow *right = right_item;
    if (left->run->node != right->run->node) {
        return left->run->node < right->run->node ? -1 : 1;
    }
    if (left->run->part != right->run->part) {
        return left->run->part < right->run->part ? -1 : 1;
    }
    if (left->time != right->time) {
        return left->time < right->time ? -1 : 1;
    }
    return (left->ordinal > right->ordinal) - (left->ordinal < right->ordinal);
}

static bool read_rows(SavedRow *rows, size_t count, SnapshotReader reader, Arena *scratch)
{
    const Run *run = rows[0].run;
    Vector *columns = arena_allocate(scratch, run->type.count * sizeof *columns);
    if (columns == NULL) {
        return false;
    }
    for (size_t i = 0; i < run->type.count; i++) {
        if (!vector_allocate(&columns[i], run->type.types[i], count, scratch) ||
            !vector_allow_nulls(&columns[i], count, scratch)) {
            return false;
        }
        for (size_t row = 0; row < count; row++) {
            Value value = decode_value(&rows[row].values, run->type.types[i]);
            vector_set(&columns[i], row, &value);
        }
    }
    Time times[READ_ROWS];
    int64_t weights[READ_ROWS];
    for (size_t row = 0; row < count; row++) {
        times[row] = rows[row].time;
        weights[row] = rows[row].weight;
    }
    Batch batch = {count, columns, run->type.count, {.each = times}, {.each = weights}};
    return reader.read(reader.context, run->node, run->part, &batch);
}

static bool are_of_one_part(const Run *left, const Run *right)
{
    return left->node == right->node && left->part == right->part;
}

bool snapshot_read(const Buffer *sections, size_t count, SnapshotReader reader, Arena *scratch,
                   Error *error)
{
    ArenaMark start = arena_mark(scratch);
    SavedRows rows = {0};
    for (size_t i = 0; i < count; i++) {
        if (sections[i].length > 0 && !skim_section(&sections[i], &rows, scratch, error)) {
            return false;
        }
    }
    if (rows.count > 0) {
        qsort(rows.items, rows.count, sizeof *rows.items, compare_saved_rows);
    }

    ArenaMark mark = arena_mark(scratch);
    for (size_t first = 0, end = 0; first < rows.count; first = end) {
        while (end < rows.count && end - first < READ_ROWS &&
               are_of_one_part(rows.items[first].run, rows.items[end].run)) {
            end++;
        }
        if (!read_rows(rows.items + first, end - first, reader, scratch)) {
            return false;
        }
        arena_rewind(scratch, mark);
    }
    arena_rewind(scratch, start);
    return true;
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
