/*
 * Reading saved state.
 *
 * Each section is cut into stretches whose rows are in order already, and those are merged. Most
 * operators save in that order, so a section is usually one stretch, and nothing is held for each
 * row.
 */
#include "dataflow/snapshot.h"

#include "data/encoding.h"

enum {
    READ_ROWS = 256,
};

typedef struct Run {
    size_t node;
    int part;
    RowType type;
} Run;

/* A place in a stretch: the head of a row has been read, and its values come next. */
typedef struct Stretch {
    const Run *run;
    Time time;
    int64_t ordinal;
    int64_t weight;
    Decoder rest;
} Stretch;

/* A heap, with the earliest row first. */
typedef struct Stretches {
    Stretch *items;
    size_t count;
    Arena *arena; /* has them and their runs */
} Stretches;

static bool are_of_one_part(const Run *left, const Run *right)
{
    return left->node == right->node && left->part == right->part;
}

static bool comes_before(const Stretch *left, const Stretch *right)
{
    if (!are_of_one_part(left->run, right->run)) {
        return left->run->node != right->run->node ? left->run->node < right->run->node
                                                   : left->run->part < right->run->part;
    }
    return left->time != right->time ? left->time < right->time : left->ordinal < right->ordinal;
}

static const Run *read_run(Decoder *decoder, Arena *arena)
{
    Run run;
    run.node = (size_t)decode_integer(decoder);
    run.part = (int)decode_integer(decoder);
    run.type.count = (size_t)decode_integer(decoder);
    if (run.type.count > (size_t)(decoder->end - decoder->next)) {
        decoder->failed = true;
        run.type.count = 0;
    }
    Type *types = arena_allocate(arena, run.type.count * sizeof *types);
    if (types == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < run.type.count; i++) {
        types[i] = decode_type(decoder);
    }
    run.type.types = types;
    return arena_copy(arena, &run, sizeof run);
}

/* It fails only if memory runs out. */
static bool read_head(Stretch *stretch, Arena *arena)
{
    Decoder *decoder = &stretch->rest;
    int64_t tag = decode_integer(decoder);
    if (tag == SNAPSHOT_TAG_RUN) {
        stretch->run = read_run(decoder, arena);
        if (stretch->run == NULL) {
            return false;
        }
        tag = decode_integer(decoder);
    }
    decoder->failed |= tag != SNAPSHOT_TAG_ROW || stretch->run == NULL;
    stretch->ordinal = decode_integer(decoder);
    stretch->time = decode_integer(decoder);
    stretch->weight = decode_integer(decoder);
    return true;
}

static bool check_version(Decoder *decoder, Error *error)
{
    int64_t version = decode_integer(decoder);
    return version == SNAPSHOT_VERSION ||
           error_set(error, SQLSTATE_DATA_CORRUPTED,
                     "the saved state has version %lld, but this release reads version %d",
                     (long long)version, SNAPSHOT_VERSION);
}

static bool cut_section(const Buffer *section, Stretches *stretches, Error *error)
{
    Stretch row = {.rest = decoder_of(section->bytes, section->length)};
    if (!check_version(&row.rest, error)) {
        return false;
    }
    while (decoder_has_more(&row.rest)) {
        Stretch previous = row;
        if (!read_head(&row, stretches->arena)) {
            return false;
        }
        if (row.rest.failed) {
            break;
        }
        if (stretches->count > 0 && previous.run != NULL && comes_before(&row, &previous)) {
            stretches->items[stretches->count - 1].rest.end = previous.rest.next;
            previous.run = NULL;
        }
        if (previous.run == NULL && !arena_append(stretches->arena, &stretches->items,
                                                  &stretches->count, &row, sizeof row)) {
            return false;
        }
        for (size_t i = 0; i < row.run->type.count; i++) {
            decode_value(&row.rest, row.run->type.types[i]);
        }
    }
    return !row.rest.failed ||
           error_set(error, SQLSTATE_DATA_CORRUPTED, "the saved state is damaged");
}

static void sift_down(Stretches *stretches, size_t index)
{
    Stretch *items = stretches->items;
    Stretch sinking = items[index];
    for (size_t child = 2 * index + 1; child < stretches->count; child = 2 * index + 1) {
        child += child + 1 < stretches->count && comes_before(&items[child + 1], &items[child]);
        if (!comes_before(&items[child], &sinking)) {
            break;
        }
        items[index] = items[child];
        index = child;
    }
    items[index] = sinking;
}

/* The first row's values have been read. */
static bool move_on(Stretches *stretches)
{
    Stretch *first = &stretches->items[0];
    if (!decoder_has_more(&first->rest)) {
        *first = stretches->items[--stretches->count];
    } else if (!read_head(first, stretches->arena)) {
        return false;
    }
    sift_down(stretches, 0);
    return true;
}

static Vector *make_columns(RowType type, Arena *scratch)
{
    Vector *columns = arena_allocate(scratch, type.count * sizeof *columns);
    for (size_t i = 0; columns != NULL && i < type.count; i++) {
        if (!vector_allocate(&columns[i], type.types[i], READ_ROWS, scratch) ||
            !vector_allow_nulls(&columns[i], READ_ROWS, scratch)) {
            return NULL;
        }
    }
    return columns;
}

static bool read_batch(Stretches *stretches, SnapshotReader reader, Arena *scratch)
{
    const Run *run = stretches->items[0].run;
    Vector *columns = make_columns(run->type, scratch);
    Time times[READ_ROWS];
    int64_t weights[READ_ROWS];
    size_t count = 0;
    if (columns == NULL) {
        return false;
    }
    for (;
         count < READ_ROWS && stretches->count > 0 && are_of_one_part(stretches->items[0].run, run);
         count++) {
        Stretch *first = &stretches->items[0];
        times[count] = first->time;
        weights[count] = first->weight;
        for (size_t i = 0; i < run->type.count; i++) {
            Value value = decode_value(&first->rest, run->type.types[i]);
            vector_set(&columns[i], count, &value);
        }
        if (!move_on(stretches)) {
            return false;
        }
    }
    Batch batch = {count, columns, run->type.count, {.each = times}, {.each = weights}};
    return reader.read(reader.context, run->node, run->part, &batch);
}

bool snapshot_read(const Buffer *sections, size_t count, SnapshotReader reader, Arena *scratch,
                   Error *error)
{
    Arena arena;
    arena_init(&arena, scratch->memory);
    Stretches stretches = {.arena = &arena};
    bool is_done = true;
    for (size_t i = 0; is_done && i < count; i++) {
        is_done = sections[i].length == 0 || cut_section(&sections[i], &stretches, error);
    }
    for (size_t i = stretches.count / 2; is_done && i-- > 0;) {
        sift_down(&stretches, i);
    }
    ArenaMark mark = arena_mark(scratch);
    while (is_done && stretches.count > 0) {
        is_done = read_batch(&stretches, reader, scratch);
        arena_rewind(scratch, mark);
    }
    arena_release(&arena);
    return is_done;
}
