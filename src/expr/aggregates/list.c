/*
 * string_agg, array_agg and the JSONB aggregates. The state is the packed rows in their order. A
 * change costs a search, and a result is written out whole only when it is wanted.
 */
#include "data/jsonb.h"
#include "expr/aggregates/packing.h"
#include "expr/aggregates/sorted.h"

typedef enum Fault {
    FAULT_NONE,
    FAULT_TOO_LONG,
    FAULT_TOO_DEEP,
    FAULT_NULL_KEY,
} Fault;

/* Writing stops at a fault, or when memory has run out. */
typedef struct ListWriter {
    const Accumulation *pass;
    const Type *types;
    Buffer *buffer;
    bool has_rows;
    Fault fault;
} ListWriter;

static bool stop(ListWriter *writer, Fault fault)
{
    writer->fault = fault;
    return false;
}

static bool read_values(const ListWriter *writer, const RankNode *node, Value *values, size_t count)
{
    PackedValues packed = packed_values(&node->value.string);
    for (size_t i = 0; i < count; i++) {
        if (!packed_read(&packed, writer->types[i], writer->pass->arena, &values[i])) {
            return false;
        }
    }
    return true;
}

/* Leaves `copies` copies of what follows `start`. */
static bool repeat_end(ListWriter *writer, size_t start, int64_t copies)
{
    Buffer *buffer = writer->buffer;
    size_t length = buffer->length - start;
    if (start + (Int128)length * copies > STRING_MAX_BYTES) {
        return stop(writer, FAULT_TOO_LONG);
    }
    size_t more = copies > 1 ? length * (size_t)(copies - 1) : 0;
    char *room = more == 0 ? NULL : buffer_reserve(buffer, more);
    for (size_t offset = 0; room != NULL && offset < more; offset += length) {
        memcpy(room + offset, buffer->bytes + start, length);
    }
    if (buffer->failed) {
        return false;
    }
    buffer->length = start + length * (size_t)copies;
    return true;
}

/* A NULL has no bytes, and so stands for the empty string. */
static void append_string(Buffer *buffer, const Value *value)
{
    buffer_append(buffer, string_bytes(&value->as.string), value->as.string.length);
}

/* A row packs a value and the delimiter that goes before it, unless it is the first. */
static bool append_strings(void *context, const RankNode *node)
{
    ListWriter *writer = context;
    Value values[2];
    if (!read_values(writer, node, values, 2)) {
        return false;
    }
    int64_t copies = node->count;
    if (!writer->has_rows) {
        append_string(writer->buffer, &values[0]);
        writer->has_rows = true;
        copies--;
    }
    size_t start = writer->buffer->length;
    append_string(writer->buffer, &values[1]);
    append_string(writer->buffer, &values[0]);
    return repeat_end(writer, start, copies);
}

/* A packed value is already in the form of an element. */
static bool append_elements(void *context, const RankNode *node)
{
    ListWriter *writer = context;
    PackedValues values = packed_values(&node->value.string);
    size_t start = writer->buffer->length;
    buffer_append(writer->buffer, values.next, (size_t)(values.end - values.next));
    return repeat_end(writer, start, node->count);
}

static bool append_jsonb_elements(void *context, const RankNode *node)
{
    ListWriter *writer = context;
    size_t start = writer->buffer->length;
    Value value;
    if (!read_values(writer, node, &value, 1)) {
        return false;
    }
    if (!jsonb_append_value(writer->buffer, writer->types[0], &value)) {
        return stop(writer, FAULT_TOO_DEEP);
    }
    return repeat_end(writer, start, node->count);
}

/* Of equal keys the last wins, so one copy of a row is as good as many. */
static bool append_jsonb_member(void *context, const RankNode *node)
{
    ListWriter *writer = context;
    size_t start = writer->buffer->length;
    Value values[2];
    if (!read_values(writer, node, values, 2)) {
        return false;
    }
    if (values[0].is_null) {
        return stop(writer, FAULT_NULL_KEY);
    }
    jsonb_append_value_as_key(writer->buffer, writer->types[0], &values[0]);
    if (!jsonb_append_value(writer->buffer, writer->types[1], &values[1])) {
        return stop(writer, FAULT_TOO_DEEP);
    }
    return repeat_end(writer, start, 1);
}

static bool write_list(ListWriter *writer, const RankTree *rows)
{
    AggregateKind kind = writer->pass->context.aggregate->kind;
    if (kind == AGGREGATE_STRING_AGG) {
        return rank_tree_visit(rows, append_strings, writer);
    }
    if (kind == AGGREGATE_ARRAY_AGG) {
        return rank_tree_visit(rows, append_elements, writer);
    }
    bool is_array = kind == AGGREGATE_JSONB_AGG;
    size_t start = jsonb_open(writer->buffer, is_array ? JSONB_ARRAY : JSONB_OBJECT);
    if (!rank_tree_visit(rows, is_array ? append_jsonb_elements : append_jsonb_member, writer)) {
        return false;
    }
    if (!jsonb_close(writer->buffer, start)) {
        return stop(writer, FAULT_TOO_DEEP);
    }
    return writer->buffer->length <= STRING_MAX_BYTES || stop(writer, FAULT_TOO_LONG);
}

static bool read_list(const Accumulation *pass, const void *state, uint32_t slot, Time report_at)
{
    if (rank_tree_total(state) == 0) {
        return slot_write(pass, slot, value_null());
    }
    ListWriter writer = {pass, pass->context.aggregate->packed_types, pass->context.buffer,
                         .fault = FAULT_NONE};
    buffer_clear(writer.buffer);
    ArenaMark mark = arena_mark(pass->arena);
    bool is_written = write_list(&writer, state);
    arena_rewind(pass->arena, mark);
    switch (writer.fault) {
    case FAULT_TOO_LONG:
        return slot_fail_too_long(pass, slot, report_at);
    case FAULT_TOO_DEEP:
        return slot_fail(pass, slot, report_at, SQLSTATE_TOO_COMPLEX,
                         "the result of an aggregate would be nested too deeply for jsonb");
    case FAULT_NULL_KEY:
        return slot_fail(pass, slot, report_at, SQLSTATE_INVALID_PARAMETER,
                         "a key of jsonb_object_agg is NULL; add FILTER (WHERE key IS NOT NULL)");
    default:
        return is_written && slot_write_buffer(pass, slot);
    }
}

static bool accumulate_list(const Accumulation *accumulation)
{
    return accumulate_with(accumulation, sorted_add, read_list, READ_IS_COSTLY);
}

Accumulator list_accumulator(void)
{
    return sorted_accumulator(accumulate_list);
}
