/* The form of the log's entries. docs/storage-format.md describes it. */
#include "engine/durable/folder.h"
#include "engine/durable/image.h"

#include <string.h>

size_t entry_begin(Buffer *buffer, EntryKind kind)
{
    size_t start = buffer->length;
    char header[ENTRY_HEADER_BYTES] = {(char)kind};
    buffer_append(buffer, header, sizeof header);
    return start;
}

void entry_end(Buffer *buffer, size_t start)
{
    if (!buffer->failed) {
        uint64_t length = buffer->length - start - ENTRY_HEADER_BYTES;
        memcpy(buffer->bytes + start + 1, &length, sizeof length);
    }
}

bool entry_next(Decoder *entries, EntryKind *kind, Decoder *body)
{
    const char *header =
        decoder_has_more(entries) ? decode_bytes(entries, ENTRY_HEADER_BYTES) : NULL;
    if (header == NULL) {
        return false;
    }
    uint64_t length;
    memcpy(&length, header + 1, sizeof length);
    entries->failed |= (unsigned char)header[0] > NOTE_RECEIPT;
    const char *bytes = decode_bytes(entries, length);
    if (bytes == NULL) {
        return false;
    }
    *kind = (EntryKind)header[0];
    *body = decoder_of(bytes, length);
    return true;
}

Input *find_input_by_id(const weir *engine, uint64_t id)
{
    Input *input = engine->inputs;
    while (input != NULL && input->id != id) {
        input = input->next;
    }
    return input;
}

Query *find_query_by_id(const weir *engine, uint64_t id)
{
    Query *query = engine->queries;
    while (query != NULL && (query->id != id || query->has_ended)) {
        query = query->next;
    }
    return query;
}

/* A subscriber, which is not logged, may have moved the system clock. */
static void transfer_clocks(Transfer *transfer, Sequencer *sequencer)
{
    int64_t lead = sequencer->system_clock.closed - sequencer->now_ns;
    transfer_integer(transfer, &sequencer->now_ns);
    transfer_integer(transfer, &lead);
    if (transfer_is_reading(transfer)) {
        sequencer->system_clock = frontier_max(
            sequencer->system_clock, frontier_closed_at(time_add(sequencer->now_ns, lead)));
    }
}

static void transfer_input_id(Transfer *transfer, weir *engine, Input **input)
{
    uint64_t id = *input == NULL ? 0 : (*input)->id;
    transfer_unsigned(transfer, &id);
    if (transfer_is_reading(transfer) && id != 0) {
        *input = id == INCIDENTS_ID ? incident_stream(engine) : find_input_by_id(engine, id);
    }
    if (id != 0 && *input == NULL) {
        transfer_reject(transfer);
    }
}

/* The columns that go with a part's fields. Each may be absent. */
typedef enum ExtraColumn {
    EXTRA_OPERATION,
    EXTRA_DIFF,
    EXTRA_REVISES,
    EXTRA_CONTINUES,
    EXTRA_COUNT,
} ExtraColumn;

static bool write_part(Transfer *transfer, const NewRows *rows, Arena *arena)
{
    size_t field_count = rows->input->schema.column_count;
    Vector *columns = arena_allocate_zeroed(arena, field_count + EXTRA_COUNT, sizeof *columns);
    size_t continued_count = rows->continues_record != NULL ? rows->count : 0;
    int64_t *continues = arena_allocate(arena, continued_count * sizeof *continues);
    if (columns == NULL || continues == NULL) {
        return false;
    }
    memcpy(columns, rows->fields, field_count * sizeof *columns);
    Vector *extras = columns + field_count;
    if (rows->operations != NULL) {
        memcpy(extras, rows->operations, 2 * sizeof *extras);
    }
    if (rows->input->schema.is_table) {
        extras[EXTRA_REVISES] =
            (Vector){type_of(TYPE_BOOLEAN), .values = (void *)rows->are_revisions};
    }
    for (size_t row = 0; row < continued_count; row++) {
        continues[row] = rows->continues_record[row];
        extras[EXTRA_CONTINUES] = (Vector){type_of(TYPE_BOOLEAN), .values = continues};
    }
    Batch batch = {rows->count, columns, field_count + EXTRA_COUNT, .weights = rows->weights};
    transfer_batch(transfer, &batch);
    return true;
}

static bool fits_input(const Input *input, const Batch *batch)
{
    size_t field_count = input->schema.column_count;
    bool fits = batch->column_count == field_count + EXTRA_COUNT;
    for (size_t i = 0; fits && i < field_count; i++) {
        const Vector *column = &batch->columns[i];
        fits = column->values != NULL
                   ? type_storage(column->type) == type_storage(input->schema.columns[i].type)
                   : !input_reads_field(input, i);
    }
    return fits;
}

static bool read_part(Transfer *transfer, NewRows *rows)
{
    Batch batch;
    transfer_batch(transfer, &batch);
    if (transfer_has_failed(transfer) || rows->input == NULL) {
        return transfer_reject(transfer);
    }
    size_t column_count = rows->input->schema.column_count + EXTRA_COUNT;
    if (!input_open(rows->input) ||
        (rows->input->id == INCIDENTS_ID &&
         !incident_rows_migrate(&batch, column_count, transfer->arena))) {
        return false;
    }
    if (!fits_input(rows->input, &batch)) {
        return transfer_reject(transfer);
    }
    const Vector *extras = batch.columns + rows->input->schema.column_count;
    const int64_t *continued = extras[EXTRA_CONTINUES].values;
    bool *continues = continued == NULL ? NULL : arena_allocate(transfer->arena, batch.count);
    for (size_t row = 0; continues != NULL && row < batch.count; row++) {
        continues[row] = continued[row] != 0;
    }
    rows->count = batch.count;
    rows->fields = batch.columns;
    rows->weights = batch.weights;
    rows->operations = extras[EXTRA_OPERATION].values != NULL ? extras : NULL;
    rows->are_revisions = extras[EXTRA_REVISES].values;
    rows->continues_record = continues;
    return continued == NULL || continues != NULL;
}

/* The bits of one number. Before version 4 there was only the first. */
static void transfer_traits(Transfer *transfer, NewRows *part)
{
    bool *const traits[] = {&part->are_live, &part->awaits_partitions, &part->continues_instant,
                            &part->clears,   &part->ends_load,         &part->has_clock};
    const int count = sizeof traits / sizeof *traits;
    int bits = 0;
    for (int i = 0; i < count; i++) {
        bits |= *traits[i] << i;
    }
    bits = transfer_choice(transfer, bits, (1 << count) - 1);
    for (int i = 0; i < count; i++) {
        *traits[i] = (bits >> i & 1) != 0;
    }
}

static bool transfer_part(Transfer *transfer, weir *engine, EventKind kind, NewRows *part)
{
    transfer_input_id(transfer, engine, &part->input);
    transfer_traits(transfer, part);
    bool has_rows = kind != EVENT_CHANGES || part->count > 0;
    if (kind == EVENT_CHANGES) {
        transfer_flag(transfer, &has_rows);
        transfer_bytes(transfer, &part->position.bytes, &part->position.length);
    }
    if (part->clears) {
        transfer_integer(transfer, &part->cleared_at);
    }
    if (part->has_clock) {
        transfer_frontier(transfer, &part->clock);
    }
    if (!has_rows) {
        return part->input != NULL || transfer_reject(transfer);
    }
    return transfer_is_reading(transfer) ? read_part(transfer, part)
                                         : write_part(transfer, part, &engine->scratch);
}

static bool transfer_rows(Transfer *transfer, weir *engine, Event *event)
{
    size_t count = 0;
    for (const NewRows *part = event->rows; part != NULL; part = part->next) {
        count++;
    }
    NewRows *parts = NULL;
    transfer_array(transfer, &parts, &count, sizeof *parts);
    for (const NewRows *part = event->rows; part != NULL; part = part->next) {
        NewRows copy = *part;
        if (!transfer_part(transfer, engine, event->kind, &copy)) {
            return false;
        }
    }
    for (size_t i = 0; parts != NULL && i < count; i++) {
        parts[i].are_from_source = event->kind == EVENT_ROWS;
        parts[i].next = i + 1 < count ? &parts[i + 1] : NULL;
        if (!transfer_part(transfer, engine, event->kind, &parts[i])) {
            return false;
        }
        event->rows = parts;
    }
    return event->rows != NULL || transfer_reject(transfer);
}

/* Only a source that has nothing more to give can be idle. */
static void transfer_dry_sources(Transfer *transfer, weir *engine)
{
    for (Input *input = engine->inputs; input != NULL; input = input->next) {
        if (transfer_is_reading(transfer)) {
            input->source_is_dry = false;
        } else if (input->is_stored && input_source_is_caught_up(input)) {
            transfer_input_id(transfer, engine, &input);
        }
    }
    for (bool has_more = true; has_more;) {
        Input *dry = NULL;
        transfer_input_id(transfer, engine, &dry);
        has_more = dry != NULL;
        if (has_more) {
            dry->source_is_dry = true;
        }
    }
}

bool transfer_event(Transfer *transfer, weir *engine, Event *event)
{
    event->kind = (EventKind)transfer_choice(transfer, (int)event->kind, EVENT_LAST_LOGGED);
    transfer_clocks(transfer, &engine->sequencer);
    transfer_input_id(transfer, engine, &event->input);
    transfer_bytes(transfer, &event->position.bytes, &event->position.length);
    switch (event->kind) {
    case EVENT_ROWS:
    case EVENT_COMMIT:
    case EVENT_CHANGES:
        return transfer_rows(transfer, engine, event);
    case EVENT_HEARTBEAT:
        transfer_integer(transfer, &event->time);
        return event->input != NULL || transfer_reject(transfer);
    case EVENT_END:
    case EVENT_READ:
        return event->input != NULL || transfer_reject(transfer);
    case EVENT_TICK:
        transfer_dry_sources(transfer, engine);
        return true;
    default:
        return true;
    }
}

Script statement_text(const AstStatement *statement, size_t *offset)
{
    const Script *script = statement->place.script;
    size_t start;
    size_t first_line = place_context(statement->place, &start);
    *offset = statement->place.offset - start;
    return (Script){script->name, script->bytes + start, statement->end - start, first_line,
                    script->paths};
}

void transfer_statement(Transfer *transfer, weir *engine, LoggedStatement *statement)
{
    transfer_clocks(transfer, &engine->sequencer);
    transfer_unsigned(transfer, &engine->last_id);
    transfer_sql(transfer, engine, &statement->script);
    transfer_size(transfer, &statement->offset);
    transfer_flag(transfer, &statement->or_replace);
    transfer_flag(transfer, &statement->resets);
    transfer_flag(transfer, &statement->is_in_transaction);
    transfer_flag(transfer, &statement->is_in_batch);
    transfer_integer(transfer, &statement->transaction_ns);
    transfer_unsigned(transfer, &statement->mark);
    transfer_circumstances(transfer, &statement->circumstances);
    if (statement->offset > statement->script.length) {
        transfer_reject(transfer);
    }
}

/*
 * One number. Its three lowest bits are 0 for no values, and else 1 more than the code of their
 * unit, if any. From version 4 on, two more bits stand above those.
 */
static void transfer_values(Transfer *transfer, InferredField *field)
{
    int code = field->has_values ? 1 + epoch_code_of(field->epoch_unit_ns) : 0;
    int choice = transfer_choice(transfer, code | field->is_key << 3 | field->is_time << 4, 31);
    code = choice & 7;
    if (code > EPOCH_CODE_COUNT) {
        code = transfer_reject(transfer);
    }
    field->has_values = code > 0;
    field->epoch_unit_ns = code > 0 ? epoch_unit_ns_of_code(code - 1) : 0;
    field->is_key = (choice & 8) != 0;
    field->is_time = (choice & 16) != 0;
}

void transfer_inference(Transfer *transfer, Inference *inference)
{
    transfer_array(transfer, &inference->fields, &inference->count, sizeof(InferredField));
    for (size_t i = 0; i < inference->count; i++) {
        InferredField *field = &inference->fields[i];
        transfer_text(transfer, &field->name);
        transfer_type(transfer, &field->type);
        transfer_integer(transfer, &field->disorder);
        transfer_values(transfer, field);
    }
    transfer_bytes(transfer, &inference->position.bytes, &inference->position.length);
}

void transfer_stop(Transfer *transfer, Stop *stop)
{
    transfer_unsigned(transfer, &stop->query_id);
    transfer_text(transfer, &stop->cause);
}
