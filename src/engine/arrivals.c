/* What one read of a source gives, on its way to the sequencer. */
#include "engine/durable/durable.h"
#include "engine/inputs/shedder.h"
#include "engine/placement/placement.h"
#include "engine/prepared/inbox.h"
#include "engine/queries/query.h"
#include "expr/unix_time.h"
#include <stdio.h>

static bool seek(Input *input, Error *error)
{
    Source *source = input->source;
    const Buffer *position = &input->source_position;
    return position->length == 0 || source_is_fleeting(source) ||
           source->class->seek(source, position->bytes, position->length, error);
}

bool input_has_other_file(Input *input)
{
    Error failure;
    error_clear(&failure);
    return input->source != NULL && !input->source_is_started && !seek(input, &failure) &&
           strcmp(failure.code, SQLSTATE_WRONG_STATE) == 0;
}

/* One that was read to its end may since have been archived, or the command line names the next. */
static bool pass_over_finished_file(Input *input)
{
    weir *engine = input->engine;
    const char *finished = input->finished_name;
    bool is_gone = strcmp(engine->error.code, SQLSTATE_UNDEFINED_FILE) == 0;
    bool is_renamed = input->reads_stdin_files && engine->stdin_file_count == 1 &&
                      finished != NULL && strcmp(finished, input->source_name) != 0;
    bool is_next = strcmp(engine->error.code, SQLSTATE_WRONG_STATE) == 0 &&
                   (is_renamed || input->reads_standard_input);
    if (finished == NULL || !(is_gone || is_next)) {
        return false;
    }
    error_clear(&engine->error);
    if (is_next) {
        return true;
    }
    engine_notice(engine, "", "\"%s\" is gone, so \"%s\" has no more rows in this run", finished,
                  input->schema.name);
    input->source->class->close(input->source);
    input->source = absent_source_create(&engine->memory, &engine->error);
    input->source_is_gone = true;
    return input->source != NULL;
}

static bool comes_from_source(const Column *column)
{
    return column->computed == NULL || column->is_from_source;
}

static bool is_known_to_source(const Input *input, const Column *column)
{
    bool is_file = strcmp(column->name, FILE_COLUMN) == 0 &&
                   (column->is_from_source || !input->schema.is_inferred);
    return is_file || input_find_source_column(input, column->name) != NULL;
}

static Field *list_fields(const Input *input, Arena *arena, size_t *count)
{
    const InputSchema *schema = &input->schema;
    Field *fields = arena_allocate(arena, (schema->column_count + 2) * sizeof *fields);
    *count = 0;
    for (size_t i = 0; fields != NULL && i < schema->column_count; i++) {
        const Column *column = &schema->columns[i];
        bool is_key = ids_find((Ids){schema->key, schema->key_count}, i) != NO_COLUMN;
        if (comes_from_source(column)) {
            fields[(*count)++] =
                (Field){column->name,
                        column->type,
                        input_reads_field(input, i),
                        .is_optional = is_known_to_source(input, column),
                        .is_inferred = schema->is_inferred,
                        .is_guessed = schema->is_inferred && input->source->is_live,
                        .is_key = is_key};
        }
    }
    if (fields != NULL && schema->is_table && !input->source->is_described) {
        fields[(*count)++] = (Field){"_op", type_of(TYPE_TEXT), true, .is_optional = true};
        fields[(*count)++] = (Field){"_diff", type_of(TYPE_BIGINT), true, .is_optional = true};
    }
    return fields;
}

/* What a remote source does with its peer must not be forgotten in a crash. */
static bool start_source(Input *input)
{
    Error *error = &input->engine->error;
    size_t count;
    Field *fields = input_open(input) ? list_fields(input, &input->arena, &count) : NULL;
    if (fields == NULL ||
        (source_is_remote(input->source) && !journal_before_output(input->engine, error))) {
        return false;
    }
    input->source_is_started = true;
    input->has_unsent_demand = true;
    return (seek(input, error) || pass_over_finished_file(input)) &&
           input->source->class->start(input->source, fields, count, error);
}

/* They follow one log of changes, so none can be left behind. */
static bool start_family(Input *input)
{
    const void *family = input->source->family;
    bool is_done = start_source(input);
    for (Input *other = input->engine->plain_inputs; is_done && family != NULL && other != NULL;
         other = other->next_plain) {
        bool is_waiting = other->source != NULL && other->source->family == family &&
                          !other->source_is_started && !other->is_closed &&
                          (other->is_stored || input_is_being_read(other));
        is_done = !is_waiting || start_source(other);
    }
    return is_done;
}

typedef struct Failures {
    const char **messages; /* the first of each row */
    Arena *arena;
} Failures;

static bool note_failure(void *context, const Error *failure, Time row)
{
    const Failures *failures = context;
    if (failures->messages[row] == NULL) {
        failures->messages[row] =
            arena_copy_text(failures->arena, failure->message, strlen(failure->message));
    }
    return failures->messages[row] != NULL;
}

/* A failure is reported when its row's turn comes. */
static bool compute_fields(NewRows *rows)
{
    weir *engine = rows->input->engine;
    Failures failures = {arena_allocate_zeroed(&engine->scratch, rows->count, sizeof(char *)),
                         &engine->scratch};
    rows->failures = failures.messages;
    return failures.messages != NULL &&
           input_compute_fields(rows->input, (Vector *)rows->fields, rows->count, true,
                                sequencer_read_clock(&engine->sequencer),
                                (FailureHandler){note_failure, &failures}, &engine->scratch);
}

/* With the position that the source has reached after so many rows, if anyone needs that. */
static bool submit(Input *input, Event event, size_t row_count)
{
    weir *engine = input->engine;
    Buffer position;
    buffer_init(&position, &engine->memory);
    bool is_needed =
        input->is_stored || input->source->class->acknowledge != NULL || engine->job != NULL;
    bool is_told = !is_needed ||
                   input->source->class->tell(input->source, row_count, &position, &engine->error);
    event.input = input;
    event.position = (weir_string){position.bytes, position.length};
    bool is_done = is_told && sequencer_submit(engine, event);
    buffer_release(&position);
    return is_done;
}

static bool has_computed_columns(const Input *input)
{
    for (size_t i = 0; input->feeds_computed != NULL && i < input->schema.column_count; i++) {
        if (!comes_from_source(&input->schema.columns[i])) {
            return true;
        }
    }
    return false;
}

bool input_arrange_rows(Input *input, const Vector *columns, size_t count, NewRows *rows)
{
    size_t field_count = input->schema.column_count;
    Vector *fields = arena_allocate(&input->engine->scratch, field_count * sizeof *fields);
    if (fields == NULL) {
        return false;
    }
    const Vector *next = columns;
    for (size_t field = 0; field < field_count; field++) {
        bool is_read =
            comes_from_source(&input->schema.columns[field]) && input_reads_field(input, field);
        fields[field] = is_read ? *next++ : (Vector){0};
    }
    *rows = (NewRows){input,
                      count,
                      fields,
                      .are_from_source = true,
                      .are_live = input->source->is_live,
                      .operations = input->schema.is_table ? next : NULL,
                      .weights.all = 1};
    return true;
}

bool input_complete_rows(NewRows *rows)
{
    return !has_computed_columns(rows->input) || compute_fields(rows);
}

static bool make_rows(Input *input, const Vector *columns, size_t count, NewRows *rows)
{
    return input_arrange_rows(input, columns, count, rows) && input_complete_rows(rows);
}

/* Its time; or failing that, what inference would take for it, if that is read anyway. */
static size_t find_merging_column(const Input *input)
{
    const InputSchema *schema = &input->schema;
    if (schema->time_kind != TIME_SYSTEM) {
        return schema->time_column < schema->column_count ? schema->time_column : NO_COLUMN;
    }
    size_t field =
        schema->is_inferred && !schema->is_table ? input_find_likely_time(input) : NO_COLUMN;
    return field != NO_COLUMN && input_reads_field(input, field) ? field : NO_COLUMN;
}

bool input_has_own_times(void *context)
{
    return find_merging_column(context) != NO_COLUMN;
}

/* A row whose time will be refused goes first, lest it keep its file waiting. */
bool input_find_times(void *context, const Vector *columns, size_t count, Time *times)
{
    Input *input = context;
    ArenaMark mark = arena_mark(&input->engine->scratch);
    NewRows rows;
    if (!make_rows(input, columns, count, &rows)) {
        return false;
    }
    size_t field = find_merging_column(input);
    const Vector *column = &rows.fields[field];
    int64_t unit_ns = input->schema.time_kind == TIME_SYSTEM
                          ? input->schema.columns[field].epoch_unit_ns
                          : input->schema.time_unit_ns;
    for (size_t row = 0; row < count; row++) {
        bool is_plain = unit_ns == 0 && column->type.kind != TYPE_DATE;
        Time time =
            is_plain ? ((const Time *)column->values)[row] : time_of_value(column, row, unit_ns);
        times[row] = vector_is_null(column, row) || time > TIME_LIMIT ? TIME_BEFORE_ALL : time;
    }
    arena_rewind(&input->engine->scratch, mark);
    return true;
}

static bool submit_rows(Input *input, const Arrival *arrival)
{
    NewRows rows;
    if (!make_rows(input, arrival->columns, arrival->count, &rows)) {
        return false;
    }
    rows.continues_record = arrival->continues_record;
    rows.awaits_partitions = arrival->awaits_partitions;
    return submit(input, (Event){.kind = EVENT_ROWS, .rows = &rows}, rows.count);
}

static bool report_malformed(Input *input, const Arrival *arrival)
{
    weir *engine = input->engine;
    input->counters.malformed_rows++;
    Position position = position_of_record(arrival->record);
    engine_report_incident(engine, (weir_incident){"malformed", input->schema.name, position.text,
                                                   arrival->cause, arrival->cure,
                                                   arrival->record.bytes, arrival->record.length});
    return engine->health == ENGINE_WELL && submit(input, (Event){.kind = EVENT_INCIDENT}, 0);
}

static bool report_gap(Input *input, const Arrival *arrival)
{
    weir *engine = input->engine;
    const char *kind = arrival->incident_kind != NULL ? arrival->incident_kind : "gap";
    engine_report_incident(engine, (weir_incident){kind, input->schema.name, arrival->record.file,
                                                   arrival->cause, .hint = arrival->cure});
    return engine->health == ENGINE_WELL && submit(input, (Event){.kind = EVENT_INCIDENT}, 0);
}

static bool note_loaded(Input *input)
{
    if (!input->schema.is_table) {
        input->is_loaded = true;
    }
    return input->is_loaded ||
           sequencer_submit(input->engine, (Event){.kind = EVENT_TICK, .input = input});
}

/* A pipe that has ended may be another in the next run, and a file may have grown by then. */
static bool end_source(Input *input)
{
    weir *engine = input->engine;
    bool may_go_on = folder_defers_ends(engine) || input->stays_open ||
                     (input->source->is_live && !input->source->is_described) ||
                     input->source_is_gone;
    if (input->is_stored && may_go_on) {
        input->is_exhausted = true;
        input->stays_open = true;
        input->finished_name =
            input->finished_name != NULL ? input->finished_name : input->source_name;
        return input->schema.time_kind != TIME_SYSTEM || note_loaded(input);
    }
    return sequencer_submit(engine, (Event){.kind = EVENT_END, .input = input});
}

static bool take_arrival(Input *input)
{
    weir *engine = input->engine;
    Arrival arrival;

    /* Starting may put another source in its place. */
    if ((!input->source_is_started && !start_family(input)) || !input_send_demand(input) ||
        !input->source->class->read(input->source, engine->settings.batch_rows, &arrival,
                                    &engine->error)) {
        return error_locate_like(&engine->error, input->source_mention);
    }

    /* This comes first, so that under `strict` no answer is made from a sample. */
    if (!input_report_shedding(input, arrival.kind == ARRIVAL_END)) {
        return false;
    }
    input->source_is_dry = arrival.kind == ARRIVAL_NOTHING;
    input->source_is_behind = arrival.is_behind;
    bool has_begun = input->row_count > 0 || input->source->is_followed;
    bool ends_own_load = input->source->is_described && input->schema.is_table;
    if (input_source_is_caught_up(input) && has_begun && !input->is_loaded && !ends_own_load) {
        return note_loaded(input);
    }
    Input *owner = arrival.owner != NULL ? arrival.owner : input;
    switch (arrival.kind) {
    case ARRIVAL_ROWS:
        return submit_rows(input, &arrival);
    case ARRIVAL_MALFORMED:
        return report_malformed(owner, &arrival);
    case ARRIVAL_GAP:
        return report_gap(owner, &arrival);
    case ARRIVAL_CHANGES:
        return submit_changes(engine, arrival.changes);
    case ARRIVAL_END:
        return end_source(input);
    default:
        return true;
    }
}

/* Whoever is waiting for a query's rows would wait for ever. */
static void stop_awaited_readers(Input *input, const Error *failure)
{
    for (Reader *reader = input->readers; reader != NULL;) {
        if (result_has_inbox(reader->query->result)) {
            query_stop(reader->query, failure->message, failure->hint);
            reader = input->readers;
        } else {
            reader = reader->next;
        }
    }
}

/* Its views and sinks wait at the last row that came, so their answers stay exact. */
static bool give_up_source(Input *input)
{
    weir *engine = input->engine;
    Error failure = engine->error;
    char message[sizeof failure.message + 64];
    snprintf(message, sizeof message, "its source is read no further: %s", failure.message);
    error_clear(&engine->error);
    input->source_has_failed = true;
    engine_report_incident(engine, (weir_incident){.kind = "stopped",
                                                   .object = input->schema.name,
                                                   .message = message,
                                                   .hint = failure.hint[0] != '\0'
                                                               ? failure.hint
                                                               : "mend it, and restart Weir"});
    bool is_done = sequencer_submit(engine, (Event){.kind = EVENT_INCIDENT});
    if (is_done) {
        stop_awaited_readers(input, &failure);
    }
    return is_done;
}

/* After a failure rows may have been lost, so no answer that went on could be exact. */
bool input_read_source(Input *input)
{
    weir *engine = input->engine;
    engine->is_reading_source = true;
    bool is_taken = take_arrival(input);
    engine->is_reading_source = false;
    if (is_taken) {
        return true;
    }
    if (engine->health == ENGINE_WELL && engine_is_shared(engine) && error_is_set(&engine->error)) {
        return give_up_source(input);
    }
    if (engine->health == ENGINE_WELL) {
        engine_fail(engine, ENGINE_BROKEN);
    }
    return engine_refuse_input(engine);
}
