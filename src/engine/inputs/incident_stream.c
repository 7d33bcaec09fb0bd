/* The stream weir_incidents. It is on system time, and keeps its latest rows for later queries. */
#include "engine/inputs/input.h"

#include <string.h>

#include "data/value_text.h"
#include "engine/durable/durable.h"

typedef enum IncidentColumn {
    KIND,
    OBJECT,
    POSITION,
    MESSAGE,
    RECORD,
    HINT,
    COLUMN_COUNT,
} IncidentColumn;

enum {
    KEPT_INCIDENTS = 1000,
    LONGEST_TEXT_BYTES = 4096,
};

static const char *const NAMES[COLUMN_COUNT] = {"kind",    "object", "position",
                                                "message", "record", "_hint"};

static const Type TYPES[COLUMN_COUNT] = {{.kind = TYPE_TEXT}, {.kind = TYPE_TEXT},
                                         {.kind = TYPE_TEXT}, {.kind = TYPE_TEXT},
                                         {.kind = TYPE_TEXT}, {.kind = TYPE_TEXT}};

void incident_log_init(weir *engine)
{
    row_buffer_init(&engine->incidents.waiting, (RowType){TYPES, COLUMN_COUNT}, &engine->memory);
}

/* What is too long, or is not text, is shown as in a message. */
static Value text_value(const char *bytes, size_t length, Excerpt *excerpt)
{
    if (bytes == NULL || length == 0) {
        return value_null();
    }
    if (length <= LONGEST_TEXT_BYTES && text_is_valid_utf8(bytes, length)) {
        return value_of_string(bytes, length);
    }
    *excerpt = excerpt_of(bytes, length);
    return value_of_string(excerpt->text, strlen(excerpt->text));
}

/* An incident that a query on this stream raises stays out of it, or there would be no end. */
void incident_log_add(weir *engine, const weir_incident *incident)
{
    IncidentLog *log = &engine->incidents;
    const char *texts[COLUMN_COUNT] = {incident->kind,    incident->object, incident->position,
                                       incident->message, incident->record, incident->hint};
    Excerpt excerpts[COLUMN_COUNT];
    Value values[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        size_t length =
            i == RECORD || texts[i] == NULL ? incident->record_length : strlen(texts[i]);
        values[i] = text_value(texts[i], length, &excerpts[i]);
    }
    log->has_lost_rows |=
        !log->is_being_read && !row_buffer_append_row(&log->waiting, values, 0, 1);
}

Input *incident_stream(weir *engine)
{
    if (engine->incidents.stream != NULL) {
        return engine->incidents.stream;
    }
    uint64_t last_id = engine->last_id;
    Input *input = input_create(engine, INCIDENTS_NAME);
    engine->last_id = last_id; /* a replay may make it at another moment */
    Column *columns =
        input == NULL ? NULL : arena_allocate(&input->arena, COLUMN_COUNT * sizeof *columns);
    if (columns == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        columns[i] = (Column){NAMES[i], .type = TYPES[i], .is_from_source = i == HINT};
    }
    input->id = INCIDENTS_ID;
    input->is_stored = true;
    input->schema.columns = columns;
    input->schema.column_count = COLUMN_COUNT;
    input->history.rows = KEPT_INCIDENTS;
    memory_init_child(&input->memory, &engine->memory);
    memory_init_child(&input->backlog_memory, &engine->memory);
    if (!input_open_whole(input) || !catalog_add_input(&engine->catalog, &input->schema)) {
        return NULL;
    }
    input->is_anonymous = false;
    engine->incidents.stream = input;
    return input;
}

bool incident_rows_migrate(Batch *rows, size_t column_count, Arena *arena)
{
    if (rows->column_count + 1 != column_count || rows->column_count < HINT) {
        return true;
    }
    Vector *columns = arena_allocate(arena, column_count * sizeof *columns);
    Value null = value_null();
    if (columns == NULL ||
        !vector_of_constant(&columns[HINT], TYPES[HINT], &null, rows->count, arena)) {
        return false;
    }
    memcpy(columns, rows->columns, HINT * sizeof *columns);
    memcpy(columns + HINT + 1, rows->columns + HINT, (rows->column_count - HINT) * sizeof *columns);
    rows->columns = columns;
    rows->column_count = column_count;
    return true;
}

bool incident_log_flush(weir *engine)
{
    IncidentLog *log = &engine->incidents;
    if (log->waiting.count == 0 || engine->health != ENGINE_WELL || journal_is_busy(engine)) {
        return !log->has_lost_rows;
    }
    Batch waiting = row_buffer_view(&log->waiting, 0);
    NewRows rows = {incident_stream(engine), waiting.count, waiting.columns, .weights.all = 1};
    log->is_being_read = true;
    bool is_done = rows.input != NULL &&
                   (rows.input->has_ended ||
                    (journal_event(engine, &(Event){.kind = EVENT_COMMIT, .rows = &rows}) &&
                     inputs_commit(&rows, NULL)));
    log->is_being_read = false;
    row_buffer_clear(&log->waiting);
    return is_done && !log->has_lost_rows;
}
