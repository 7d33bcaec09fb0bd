/* The incidents of arriving rows. */
#include "engine/inputs/admission.h"

#include <stdio.h>

#include "format/writer.h"

/* As a JSON object, of the fields that have been given values. Empty if memory ran out. */
static weir_string describe_row(const Admission *admission, size_t row, Buffer *text)
{
    const InputSchema *schema = &admission->input->schema;
    const char **names = arena_allocate(admission->scratch, schema->column_count * sizeof *names);
    Vector *values = arena_allocate(admission->scratch, schema->column_count * sizeof *values);
    if (names == NULL || values == NULL) {
        return (weir_string){0};
    }
    size_t count = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        if (admission->rows->fields[i].values != NULL && input_shows_column(schema, i)) {
            names[count] = schema->columns[i].name;
            values[count++] = vector_slice(&admission->rows->fields[i], row);
        }
    }
    write_json_rows(text, names, values, count, 1);
    return text->failed ? (weir_string){0} : (weir_string){text->bytes, text->length - 1};
}

static void report_written_row(const Admission *admission, size_t row, weir_incident incident)
{
    weir *engine = admission->input->engine;
    Buffer text;
    buffer_init(&text, &engine->memory);
    ArenaMark mark = arena_mark(admission->scratch);
    weir_string described = describe_row(admission, row, &text);
    arena_rewind(admission->scratch, mark);
    engine->incidents.has_lost_rows |= described.bytes == NULL;
    engine_report_written_row(engine, incident, described);
    buffer_release(&text);
}

static void report(const Admission *admission, size_t row, weir_incident incident, bool is_left_out)
{
    Input *input = admission->input;
    const Inlet *inlet = admission->rows->inlet;
    Position position = inlet != NULL ? inlet->position : position_of_place(admission->rows->place);
    if (admission->rows->are_from_source) {
        Record record = input_record(input, row);
        position = position_of_record(record);
        incident.record = is_left_out ? record.bytes : NULL;
        incident.record_length = is_left_out ? record.length : 0;
    } else if (position.text[0] == '\0' && source_is_remote(input->source)) {
        position = position_of_line(input->source_name, 0);
    }
    incident.object = input->schema.name;
    incident.position = position.text;
    if (is_left_out && !admission->rows->are_from_source) {
        report_written_row(admission, row, incident);
    } else {
        engine_report_incident(input->engine, incident);
    }
}

/* The row came from a rule, so it is that rule's action that has failed. */
static void report_failed_insert(const Admission *admission, size_t row, weir_incident fault)
{
    const NewRows *rows = admission->rows;
    TimeKind clock = admission->input->schema.time_kind;
    bool shows_time = rows->own_times != NULL && clock != TIME_SYSTEM;
    char message[640];
    snprintf(message, sizeof message, "rule \"%s\" failed%s%s: %s", rows->inlet->rule,
             shows_time ? " at time " : "",
             shows_time ? time_spelled(rows->own_times[row], clock).text : "", fault.message);
    engine_report_incident(admission->input->engine,
                           (weir_incident){.kind = "action",
                                           .object = rows->inlet->rule,
                                           .position = rows->inlet->position.text,
                                           .message = message,
                                           .hint = fault.hint});
}

void admission_report_fault(const Admission *admission, size_t row)
{
    const Input *input = admission->input;
    char message[256];
    weir_incident incident = {.kind = "malformed", .message = message};
    size_t field = 0;
    switch (admission->faults[row]) {
    case FAULT_IN_RECORD:
        return;
    case FAULT_COMPUTED:
        incident.kind = "expression";
        incident.message = admission->rows->failures[row];
        incident.hint =
            "the computed column is NULL there; guard its expression with CASE or NULLIF";
        break;
    case FAULT_OPERATION: {
        const String *word = vector_at(&admission->rows->operations[0], row);
        snprintf(message, sizeof message, "\"%s\" is not an _op",
                 excerpt_of(string_bytes(word), word->length).text);
        incident.hint = "use +, -, =, +I, -U, +U or -D";
        break;
    }
    case FAULT_DIFF:
        incident.message = vector_is_null(&admission->rows->operations[0], row)
                               ? "its _diff is out of range"
                               : "it has both an _op and a _diff";
        incident.hint = "a record has an _op, or else a _diff of at most 2147483647 either way";
        break;
    case FAULT_UPDATE_WITHOUT_KEY:
        incident.message = "an update (=) needs a key to find its row by";
        incident.hint = "give the table a PRIMARY KEY, or send the update as - and +";
        break;
    case FAULT_NULL:
        while (!admission_lacks_value(admission, field, row)) {
            field++;
        }
        snprintf(message, sizeof message, "column \"%.100s\" has no value",
                 input->schema.columns[field].name);
        incident.hint = field == input->schema.time_column ? "every row needs a time"
                                                           : "the column is NOT NULL";
        break;
    case FAULT_TIME_AHEAD:
        snprintf(message, sizeof message, "its time, %s, is too far ahead of the wall clock",
                 time_spelled(admission->times[row], input->schema.time_kind).text);
        incident.hint =
            input->schema.time_unit_ns > 0
                ? "check the unit after IN, and the sender's clock"
                : "mend the sender's clock, or declare the source WITH (max_ahead = '1 day')";
        break;
    default:
        incident.message = "its time is out of range";
        incident.hint = "a time is within 2^62 ticks of zero; check the unit after IN";
        break;
    }
    bool is_left_out = admission->faults[row] != FAULT_COMPUTED;
    admission->input->counters.malformed_rows += is_left_out;
    if (is_left_out && admission->rows->inlet != NULL) {
        report_failed_insert(admission, row, incident);
    } else {
        report(admission, row, incident, is_left_out);
    }
}

/* A record of two rows is reported at the second. */
void admission_report_late(const Admission *admission, size_t row)
{
    const NewRows *rows = admission->rows;
    if (rows->continues_record != NULL && row + 1 < rows->count &&
        rows->continues_record[row + 1]) {
        return;
    }
    Input *input = admission->input;
    input->counters.late_rows++;
    const Watermark *watermark = &input->watermark;
    Time time = admission->times[row];
    bool is_closed_by_heartbeat = watermark->frontier.closed == watermark->frontier.released;
    bool is_fed = input->engine->job != NULL && !rows->are_from_source;
    const char *closing = is_fed ? "not after the host's watermark," : "not after the heartbeat at";
    char message[320];
    char hint[224];
    snprintf(message, sizeof message, "its time, %s, is %s %s%s",
             time_spelled(time, input->schema.time_kind).text,
             is_closed_by_heartbeat ? closing : "before the watermark,",
             time_spelled(watermark->frontier.released, input->schema.time_kind).text,
             input->time.accepts_late ? "; it is taken at the watermark's time" : "");

    int64_t behind = time_add(watermark->highest, -time);
    if (is_fed) {
        snprintf(hint, sizeof hint, "let the host's watermarks lag further behind its rows");
    } else if (is_closed_by_heartbeat) {
        snprintf(hint, sizeof hint, "a heartbeat promises that no row at or before it will come");
    } else if (behind <= input->time.watermark.lateness) {
        snprintf(hint, sizeof hint,
                 "time ran on while the input was silent; a longer IDLE TIMEOUT would wait");
    } else {
        bool reads_list = input->reads_stdin_files && input->engine->stdin_file_count > 1 &&
                          !input->source->is_live;
        snprintf(hint, sizeof hint,
                 input->schema.is_inferred ? "--lateness '%s' would have been enough%s"
                                           : "LATENESS %s would have been enough%s",
                 duration_spelled(behind, input->schema.time_kind).text,
                 reads_list
                     ? "; files are merged by time if a pattern names them, in quotes: '*.csv'"
                     : "");
    }
    report(admission, row, (weir_incident){.kind = "late", .message = message, .hint = hint},
           !input->time.accepts_late);
}
