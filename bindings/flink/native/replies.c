/* What the engine has to say, as messages. Each but the last pauses the call until Java has it. */
#include "bridge.h"

/* One that is lost must fail the call, also where its callback has no result. */
static bool hand_over(Bridge *bridge)
{
    if (!bridge->is_abandoned && !bridge->reply.failed) {
        coroutine_pause(&bridge->coroutine);
    }
    bridge->is_abandoned |= bridge->reply.failed;
    return !bridge->is_abandoned;
}

bool reply_with_packet(void *context, size_t stage, size_t key_group, weir_string packet)
{
    Bridge *bridge = context;
    message_begin(&bridge->reply, MESSAGE_PACKET);
    message_add_integer(&bridge->reply, (int64_t)key_group);
    message_add_integer(&bridge->reply, (int64_t)stage);
    message_add_string(&bridge->reply, TAG_BYTES, packet);
    return hand_over(bridge);
}

bool reply_with_section(void *context, size_t key_group, weir_string section)
{
    Bridge *bridge = context;
    message_begin(&bridge->reply, MESSAGE_SECTION);
    message_add_integer(&bridge->reply, key_group == WEIR_ALL_TASKS ? -1 : (int64_t)key_group);
    message_add_string(&bridge->reply, TAG_BYTES, section);
    return hand_over(bridge);
}

static void add_value(Buffer *message, weir_type type, weir_rows *rows, size_t row, size_t column)
{
    weir_string string;
    switch (type) {
    case WEIR_REAL:
    case WEIR_DOUBLE:
        message_add_double(message, weir_rows_double(rows, row, column));
        break;
    case WEIR_TEXT:
    case WEIR_BYTEA:
        string.bytes = weir_rows_bytes(rows, row, column, &string.length);
        message_add_string(message, type == WEIR_TEXT ? TAG_TEXT : TAG_BYTES, string);
        break;
    case WEIR_DECIMAL:
    case WEIR_INTERVAL:
    case WEIR_JSONB:
    case WEIR_ARRAY:
        string.bytes = weir_rows_text(rows, row, column, &string.length);
        message->failed |= string.bytes == NULL;
        message_add_string(message, TAG_TEXT, string.bytes != NULL ? string : (weir_string){"", 0});
        break;
    default:
        message_add_integer(message, weir_rows_int64(rows, row, column));
        break;
    }
}

static void add_rows(Buffer *message, const weir_result *result, weir_rows *rows)
{
    size_t column_count = weir_result_column_count(result);
    size_t row_count = weir_rows_count(rows);
    for (size_t row = 0; row < row_count; row++) {
        for (size_t column = 0; column < column_count; column++) {
            if (weir_rows_is_null(rows, row, column)) {
                message_add_null(message);
            } else {
                add_value(message, weir_result_column_type(result, column), rows, row, column);
            }
        }
    }
}

bool reply_with_rows(void *context, weir_result *result, weir_rows *rows)
{
    Bridge *bridge = context;
    Buffer *message = &bridge->reply;
    message_begin(message, bridge->form == FORM_ROWS ? MESSAGE_ROWS : MESSAGE_LINES);
    if (bridge->form == FORM_ROWS) {
        add_rows(message, result, rows);
        return hand_over(bridge);
    }
    weir_string lines;
    lines.bytes = weir_rows_format(rows, bridge->form == FORM_CSV ? WEIR_CSV : WEIR_JSON_LINES,
                                   &lines.length);
    message->failed |= lines.bytes == NULL;
    message_add_string(message, TAG_BYTES, lines.bytes != NULL ? lines : (weir_string){"", 0});
    return hand_over(bridge);
}

void reply_with_incident(void *context, const weir_incident *incident)
{
    Bridge *bridge = context;
    const char *texts[] = {incident->kind, incident->object, incident->position, incident->message,
                           incident->hint};
    message_begin(&bridge->reply, MESSAGE_INCIDENT);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        message_add_text(&bridge->reply, texts[i]);
    }
    if (incident->record != NULL) {
        message_add_string(&bridge->reply, TAG_BYTES,
                           (weir_string){incident->record, incident->record_length});
    }
    hand_over(bridge);
}

void reply_with_notice(void *context, const char *message, const char *hint)
{
    Bridge *bridge = context;
    message_begin(&bridge->reply, MESSAGE_NOTICE);
    message_add_text(&bridge->reply, message);
    message_add_text(&bridge->reply, hint);
    hand_over(bridge);
}

static void add_column(Buffer *message, const char *name, weir_type type, bool is_read)
{
    message_add_text(message, name);
    message_add_integer(message, type);
    message_add_integer(message, is_read);
}

static void describe_result(Buffer *message, const weir_result *result)
{
    message_add_integer(message, weir_result_get_kind(result));
    message_add_text(message, weir_result_csv_header(result));
    message_add_integer(message, (int64_t)weir_result_column_count(result));
    for (size_t i = 0; i < weir_result_column_count(result); i++) {
        add_column(message, weir_result_column_name(result, i), weir_result_column_type(result, i),
                   true);
    }
}

/* Plan.java reads this. */
static void describe_stage(Buffer *message, const weir_stage *stage)
{
    message_add_integer(message, stage->kind);
    message_add_text(message, stage->name);
    message_add_integer(message, stage->is_single);
    message_add_integer(message, stage->has_integer_time);
    message_add_integer(message, (int64_t)stage->receiver_count);
    for (size_t i = 0; i < stage->receiver_count; i++) {
        message_add_integer(message, (int64_t)stage->receivers[i]);
    }
    message_add_text(message, stage->input);
    if (stage->input != NULL) {
        message_add_integer(message, stage->must_end);
        message_add_integer(message, (int64_t)stage->column_count);
    }
    for (size_t i = 0; i < stage->column_count; i++) {
        add_column(message, stage->columns[i].name, stage->columns[i].type,
                   stage->columns[i].is_read);
    }
    message_add_text(message, stage->result_name);
    if (stage->result != NULL) {
        message_add_integer(message, stage->shows_time);
        describe_result(message, stage->result);
    }
}

void reply_with_job(Bridge *bridge, const weir_job *job)
{
    message_begin(&bridge->reply, MESSAGE_JOB);
    message_add_string(&bridge->reply, TAG_BYTES, job->recipe);
    message_add_text(&bridge->reply, job->explanation);
    for (size_t i = 0; i < job->stage_count; i++) {
        describe_stage(&bridge->reply, &job->stages[i]);
    }
    hand_over(bridge);
}

void reply_with_outcome(Bridge *bridge, weir_status status)
{
    Buffer *message = &bridge->reply;
    if (status == WEIR_ERROR || bridge->is_abandoned) {
        const weir_error *error = weir_last_error(bridge->engine);
        message_begin(message, MESSAGE_FAILED);
        message_add_text(message, bridge->is_abandoned ? "53200" : error->sqlstate);
        message_add_text(message, bridge->is_abandoned ? "error: out of memory" : error->report);
        return;
    }
    const weir_result *result = bridge->stage != NULL ? bridge->stage->result : NULL;
    message_begin(message, MESSAGE_FINISHED);
    message_add_integer(message, status == WEIR_DONE);
    message_add_integer(message, weir_task_watermark(bridge->engine));
    message_add_integer(message, result != NULL ? (int64_t)weir_result_row_count(result) : 0);
}
