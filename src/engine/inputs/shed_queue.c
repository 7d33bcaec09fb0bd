#include "engine/inputs/shed_queue.h"

#include <assert.h>

#include "base/hash.h"

/* These follow a row's fields. A fault has them too, after its cause and its cure. */
typedef enum OriginColumn {
    ORIGIN_FILE, /* the address of its name */
    ORIGIN_LINE,
    ORIGIN_BYTES,
    ORIGIN_PUSHED_BYTES, /* by the queue's count, with this row */
    ORIGIN_COLUMN_COUNT,
} OriginColumn;

enum {
    FAULT_CAUSE,
    FAULT_CURE,
    FAULT_ORIGIN,
    FAULT_COLUMN_COUNT = FAULT_ORIGIN + ORIGIN_COLUMN_COUNT,

    BYTES_PER_VALUE = 20, /* with its share of the row's time, and of room to grow */
    SAMPLED_ROWS = 2048,  /* at a time */
};

static const Type FAULT_TYPES[FAULT_COLUMN_COUNT] = {
    {.kind = TYPE_BYTEA},  {.kind = TYPE_BYTEA}, {.kind = TYPE_BIGINT},
    {.kind = TYPE_BIGINT}, {.kind = TYPE_BYTEA}, {.kind = TYPE_BIGINT},
};

static const Type *const ORIGIN_TYPES = FAULT_TYPES + FAULT_ORIGIN;

void shed_queue_init(ShedQueue *queue, Memory *memory, uint64_t seed)
{
    *queue = (ShedQueue){.seed = seed};
    arena_init(&queue->types, memory);
    arena_init(&queue->scratch, memory);
    RowType fault_type = {FAULT_TYPES, FAULT_COLUMN_COUNT};
    row_queue_init(&queue->faults, fault_type, memory);
    row_buffer_init(&queue->taken_fault, fault_type, memory);
    row_queue_init(&queue->rows, (RowType){0}, memory);
    row_buffer_init(&queue->taken, (RowType){0}, memory);
}

bool shed_queue_start(ShedQueue *queue, const Field *fields, size_t count)
{
    Type *types = arena_allocate(&queue->types, (count + ORIGIN_COLUMN_COUNT) * sizeof *types);
    if (types == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (fields[i].is_needed) {
            types[queue->field_count++] = fields[i].type;
        }
    }
    memcpy(types + queue->field_count, ORIGIN_TYPES, ORIGIN_COLUMN_COUNT * sizeof *types);
    RowType type = {types, queue->field_count + ORIGIN_COLUMN_COUNT};
    row_queue_init(&queue->rows, type, queue->types.memory);
    row_buffer_init(&queue->taken, type, queue->types.memory);
    return true;
}

void shed_queue_release(ShedQueue *queue)
{
    row_queue_release(&queue->rows);
    row_queue_release(&queue->faults);
    row_buffer_release(&queue->taken);
    row_buffer_release(&queue->taken_fault);
    arena_release(&queue->scratch);
    arena_release(&queue->types);
}

/* ---- Pushing ------------------------------------------------------------------------------- */

/* Columns of which those from `first` on have room for `count` rows. */
static Vector *allocate_columns(ShedQueue *queue, RowType type, size_t first, size_t count)
{
    Vector *columns = arena_allocate(&queue->scratch, type.count * sizeof *columns);
    for (size_t i = first; columns != NULL && i < type.count; i++) {
        if (!vector_allocate(&columns[i], type.types[i], count, &queue->scratch)) {
            return NULL;
        }
    }
    return columns;
}

static void set_origin(Vector *origin, size_t row, Record record, int64_t pushed_bytes)
{
    ((const char **)origin[ORIGIN_FILE].values)[row] = record.file;
    ((uint64_t *)origin[ORIGIN_LINE].values)[row] = record.line;
    ((String *)origin[ORIGIN_BYTES].values)[row] = string_of(record.bytes, record.length);
    ((int64_t *)origin[ORIGIN_PUSHED_BYTES].values)[row] = pushed_bytes;
}

static Record record_at(const Vector *origin, size_t row)
{
    const String *bytes = vector_at(&origin[ORIGIN_BYTES], row);
    return (Record){((const char **)origin[ORIGIN_FILE].values)[row],
                    ((const uint64_t *)origin[ORIGIN_LINE].values)[row], string_bytes(bytes),
                    bytes->length, NULL};
}

static int64_t pushed_bytes_at(const Vector *origin, size_t row)
{
    return ((const int64_t *)origin[ORIGIN_PUSHED_BYTES].values)[row];
}

static bool push_rows(ShedQueue *queue, Source *source, const Arrival *arrival, int64_t now_ns)
{
    assert(arrival->continues_record == NULL);
    RowType type = queue->rows.type;
    Vector *columns = allocate_columns(queue, type, queue->field_count, arrival->count);
    if (columns == NULL) {
        return false;
    }
    for (size_t i = 0; i < queue->field_count; i++) {
        columns[i] = arrival->columns[i];
    }

    /* A text is there twice: in its record, and as a value. */
    for (size_t row = 0; row < arrival->count; row++) {
        Record record = source->class->record(source, row);
        queue->pushed_bytes += (int64_t)(2 * record.length + type.count * BYTES_PER_VALUE);
        set_origin(columns + queue->field_count, row, record, queue->pushed_bytes);
    }
    if (arrival->can_wait) {
        queue->spared_start = queue->rows.end;
        queue->spared_end = queue->rows.end + arrival->count;
    }
    Batch rows = {arrival->count, columns, type.count, {.all = now_ns}, {.all = 1}};
    return row_queue_push(&queue->rows, &rows);
}

/* The texts are kept with their NULs. The count of bytes is the fault's own. */
static bool push_fault(ShedQueue *queue, const Arrival *arrival)
{
    Vector *columns = allocate_columns(queue, queue->faults.type, 0, 1);
    if (columns == NULL) {
        return false;
    }
    const char *texts[FAULT_ORIGIN] = {arrival->cause, arrival->cure != NULL ? arrival->cure : ""};
    size_t bytes = arrival->record.length + (size_t)FAULT_COLUMN_COUNT * BYTES_PER_VALUE;
    for (size_t i = 0; i < FAULT_ORIGIN; i++) {
        *(String *)columns[i].values = string_of(texts[i], strlen(texts[i]) + 1);
        bytes += strlen(texts[i]);
    }
    set_origin(columns + FAULT_ORIGIN, 0, arrival->record, (int64_t)bytes);
    queue->fault_bytes += (int64_t)bytes;
    Batch fault = {1, columns, FAULT_COLUMN_COUNT, {.all = (Time)queue->rows.end}, {.all = 1}};
    return row_queue_push(&queue->faults, &fault);
}

bool shed_queue_push(ShedQueue *queue, Source *source, const Arrival *arrival, int64_t now_ns)
{
    arena_clear(&queue->scratch);
    return arrival->kind == ARRIVAL_ROWS ? push_rows(queue, source, arrival, now_ns)
                                         : push_fault(queue, arrival);
}

/* ---- What waits ---------------------------------------------------------------------------- */

size_t shed_queue_count(const ShedQueue *queue)
{
    return row_queue_count(&queue->rows);
}

size_t shed_queue_count_before(const ShedQueue *queue, int64_t time_ns)
{
    return (size_t)(row_queue_find(&queue->rows, time_ns) - queue->rows.head);
}

size_t shed_queue_bytes(const ShedQueue *queue)
{
    return (size_t)(queue->pushed_bytes - queue->left_bytes + queue->fault_bytes);
}

bool shed_queue_is_empty(const ShedQueue *queue)
{
    return row_queue_count(&queue->rows) == 0 && row_queue_count(&queue->faults) == 0;
}

bool shed_queue_has_spared_rows(const ShedQueue *queue)
{
    return queue->rows.head < queue->spared_end;
}

/* ---- Taking -------------------------------------------------------------------------------- */

static size_t rows_before_fault(const ShedQueue *queue)
{
    Time position = row_queue_time_at(&queue->faults, queue->faults.head);
    return (size_t)(time_min(position, (Time)queue->rows.end) - (Time)queue->rows.head);
}

/* One round of the hash would leave a pattern in successive positions. */
static bool is_kept(const ShedQueue *queue, uint64_t position, double share)
{
    if (share >= 1 || (position >= queue->spared_start && position < queue->spared_end)) {
        return true;
    }
    uint64_t draw = hash_word(hash_word(hash_word(queue->seed, position), queue->seed), position);
    return (double)(draw >> 11) * 0x1p-53 < share;
}

/* Passes some rows at the front, and takes those that it keeps off what `rest` allows. */
static bool sample_front(ShedQueue *queue, Sampling *rest, size_t *shed_count)
{
    arena_clear(&queue->scratch);
    size_t most = rows_before_fault(queue) < SAMPLED_ROWS ? rows_before_fault(queue) : SAMPLED_ROWS;
    uint32_t *kept = arena_allocate(&queue->scratch, most * sizeof *kept);
    Strand front;
    if (kept == NULL || !row_queue_peek(&queue->rows, queue->rows.head, TIME_NEVER, most, &front,
                                        &queue->scratch)) {
        return false;
    }
    const Vector *origin = front.batch.columns + queue->field_count;
    size_t kept_count = 0;
    size_t passed = 0;
    for (; passed < front.batch.count && rest->max_rows > 0; passed++) {
        if (is_kept(queue, queue->rows.head + passed, rest->share)) {
            size_t length = record_at(origin, passed).length;
            bool is_last = length >= rest->max_record_bytes;
            rest->max_record_bytes -= is_last ? 0 : length;
            rest->max_rows = is_last ? 0 : rest->max_rows - 1;
            kept[kept_count++] = (uint32_t)passed;
        }
    }
    Batch rows = front.batch;
    rows.count = passed;
    if ((kept_count < passed &&
         !batch_gather(&rows, &front.batch, kept, kept_count, &queue->scratch)) ||
        !row_buffer_append(&queue->taken, &rows)) {
        return false;
    }
    *shed_count += passed - kept_count;
    queue->left_bytes = pushed_bytes_at(origin, passed - 1);
    row_queue_drop(&queue->rows, passed);
    return true;
}

static bool take_fault(ShedQueue *queue, Arrival *arrival)
{
    Strand front;
    row_buffer_clear(&queue->taken_fault);
    arena_clear(&queue->scratch);
    if (!row_queue_peek(&queue->faults, queue->faults.head, TIME_NEVER, 1, &front,
                        &queue->scratch) ||
        !row_buffer_append(&queue->taken_fault, &front.batch)) {
        return false;
    }
    row_queue_drop(&queue->faults, 1);
    const Vector *columns = row_buffer_view(&queue->taken_fault, 0).columns;
    queue->fault_bytes -= pushed_bytes_at(columns + FAULT_ORIGIN, 0);
    *arrival = (Arrival){
        .kind = ARRIVAL_MALFORMED,
        .record = record_at(columns + FAULT_ORIGIN, 0),
        .cause = string_bytes(columns[FAULT_CAUSE].values),
        .cure = string_bytes(columns[FAULT_CURE].values),
    };
    return true;
}

bool shed_queue_take(ShedQueue *queue, Sampling sampling, Arrival *arrival, size_t *shed_count)
{
    *arrival = (Arrival){.kind = ARRIVAL_NOTHING};
    *shed_count = 0;
    row_buffer_clear(&queue->taken);
    while (sampling.max_rows > 0 && rows_before_fault(queue) > 0) {
        if (!sample_front(queue, &sampling, shed_count)) {
            return false;
        }
    }
    if (queue->taken.count == 0) {
        return row_queue_count(&queue->faults) == 0 || take_fault(queue, arrival);
    }
    Batch rows = row_buffer_view(&queue->taken, 0);
    *arrival = (Arrival){.kind = ARRIVAL_ROWS, .count = rows.count, .columns = rows.columns};
    return true;
}

Record shed_queue_record(ShedQueue *queue, size_t row)
{
    return record_at(queue->taken.view + queue->field_count, row);
}
