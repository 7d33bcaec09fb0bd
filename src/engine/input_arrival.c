/* Arriving rows: what each does, its number and its time; and the incidents of those that are
 * unfit. */
#include "engine/input.h"

#include <stdio.h>
#include <strings.h>

#define MINUTE_NS INT64_C(60000000000)
#define LARGEST_DIFF INT32_MAX

typedef enum Fault {
    FAULT_NONE,
    FAULT_OPERATION,
    FAULT_UPDATE_WITHOUT_KEY,
    FAULT_NULL,
    FAULT_TIME_OUT_OF_RANGE,
    FAULT_TIME_AHEAD,
} Fault;

typedef struct Admission {
    Input *input;
    const NewRows *rows;
    Arena *scratch;
    uint8_t *faults;
    Time *times;
    int64_t *sequence;
    int64_t *weights; /* these two only for a table */
    int64_t *by_key;
    void **groups; /* with PER */
    Batch batch;   /* all the rows, as the reorder buffer holds them */
} Admission;

static bool is_removal(const Admission *admission, size_t row)
{
    return admission->weights != NULL && admission->weights[row] < 0;
}

static Fault read_operation(Admission *admission, size_t row, const String *word)
{
    static const struct {
        const char *word;
        int64_t weight;
        bool needs_key;
    } operations[] = {
        {"+", 1, false},  {"-", -1, false},  {"=", 1, true},    {"+I", 1, false},
        {"+U", 1, false}, {"-U", -1, false}, {"-D", -1, false},
    };
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        if (word->length == strlen(operations[i].word) &&
            strncasecmp(string_bytes(word), operations[i].word, word->length) == 0) {
            admission->weights[row] = operations[i].weight;
            admission->by_key[row] = admission->input->schema.key_count > 0;
            return operations[i].needs_key && !admission->by_key[row] ? FAULT_UPDATE_WITHOUT_KEY
                                                                      : FAULT_NONE;
        }
    }
    return FAULT_OPERATION;
}

static void read_operations(Admission *admission)
{
    const Vector *operations = admission->rows->operations;
    for (size_t row = 0; row < admission->rows->count; row++) {
        admission->weights[row] = 1;
        admission->by_key[row] = false;
        Value word = operations == NULL ? value_null() : vector_get(&operations[0], row);
        Value count = operations == NULL ? value_null() : vector_get(&operations[1], row);
        if (!count.is_null && (!word.is_null || count.as.integer > LARGEST_DIFF ||
                               count.as.integer < -LARGEST_DIFF)) {
            admission->faults[row] = FAULT_OPERATION;
        } else if (!count.is_null) {
            admission->weights[row] = count.as.integer;
        } else if (!word.is_null) {
            admission->faults[row] = read_operation(admission, row, &word.as.string);
        }
    }
}

/* Unless the time is a column of its own, that of a removal belongs to the row being removed. */
static bool takes_highest_time(const Admission *admission, size_t row)
{
    const InputSchema *schema = &admission->input->schema;
    return is_removal(admission, row) && !schema->columns[schema->time_column].is_hidden;
}

static bool must_have_value(const Admission *admission, size_t field, size_t row)
{
    const InputSchema *schema = &admission->input->schema;
    if (field == schema->time_column && !takes_highest_time(admission, row)) {
        return true;
    }
    return is_removal(admission, row)
               ? ids_find((Ids){schema->key, schema->key_count}, field) != NO_COLUMN
               : schema->columns[field].is_not_null;
}

static bool lacks_value(const Admission *admission, size_t field, size_t row)
{
    return vector_is_null(&admission->rows->fields[field], row) &&
           must_have_value(admission, field, row);
}

static void find_missing_values(Admission *admission)
{
    const InputSchema *schema = &admission->input->schema;
    for (size_t field = 0; field < schema->column_count; field++) {
        bool may_be_needed = field == schema->time_column || schema->columns[field].is_not_null;
        if (!may_be_needed || admission->rows->fields[field].nulls == NULL) {
            continue;
        }
        for (size_t row = 0; row < admission->rows->count; row++) {
            if (admission->faults[row] == FAULT_NONE && lacks_value(admission, field, row)) {
                admission->faults[row] = FAULT_NULL;
            }
        }
    }
}

/* Saturates. A number is rounded down to its microsecond; a float, which is never exact, to the
 * nearest. */
static Time time_of_value(const Vector *column, size_t row, int64_t unit_ns)
{
    Value value = vector_get(column, row);
    if (type_storage(column->type) == STORAGE_FLOAT) {
        double whole = floor(value.as.floating);
        double unit_us = (double)unit_ns / 1000;
        if (!(fabs(whole * unit_us) < (double)TIME_LIMIT)) {
            return TIME_NEVER;
        }
        return unit_ns < 1000 ? (Time)floor(whole / 1000)
                              : (Time)whole * (unit_ns / 1000) +
                                    llround((value.as.floating - whole) * unit_us);
    }
    Int128 number = column->type.kind == TYPE_DECIMAL ? value.as.decimal : value.as.integer;
    Int128 scale = 1;
    for (int digit = 0; digit < column->type.scale; digit++) {
        scale *= 10;
    }
    Int128 nanoseconds;
    int64_t factor = column->type.kind == TYPE_DATE ? MICROSECONDS_PER_DAY * 1000 : unit_ns;
    if (__builtin_mul_overflow(number, factor, &nanoseconds)) {
        return TIME_NEVER;
    }
    nanoseconds = nanoseconds / scale - (nanoseconds % scale < 0);
    Int128 microseconds = nanoseconds / 1000 - (nanoseconds % 1000 < 0);
    return microseconds == (Time)microseconds ? (Time)microseconds : TIME_NEVER;
}

/* How far a live source's times may be from the wall clock. */
static int64_t tolerance_us(const Input *input)
{
    int64_t usual_ns =
        input->schema.time_kind == TIME_TIMESTAMP ? 15 * (60 * MINUTE_NS) : 5 * MINUTE_NS;
    return (input->time.max_ahead_ns != 0 ? input->time.max_ahead_ns : usual_ns) / 1000;
}

static bool has_live_timestamps(const Admission *admission)
{
    const Input *input = admission->input;
    return admission->rows->are_from_source && input->source->is_live &&
           input->schema.time_kind >= TIME_TIMESTAMP;
}

static void read_event_times(Admission *admission)
{
    const Input *input = admission->input;
    size_t count = admission->rows->count;
    const Vector *column = &admission->rows->fields[input->schema.time_column];
    Time *times = admission->times;
    if (input->time.unit_ns == 0 && column->type.kind != TYPE_DATE) {
        memcpy(times, column->values, count * sizeof *times);
    } else {
        for (size_t row = 0; row < count; row++) {
            times[row] = time_of_value(column, row, input->time.unit_ns);
        }
    }
    Time latest = TIME_LIMIT;
    if (has_live_timestamps(admission)) {
        latest = time_min(latest, input->engine->sequencer.now_ns / 1000 + tolerance_us(input));
    }
    for (size_t row = 0; row < count; row++) {
        if ((times[row] > latest || times[row] < -TIME_LIMIT) &&
            admission->faults[row] == FAULT_NONE) {
            bool is_in_range = times[row] <= TIME_LIMIT && times[row] >= -TIME_LIMIT;
            admission->faults[row] = is_in_range ? FAULT_TIME_AHEAD : FAULT_TIME_OUT_OF_RANGE;
        }
    }
}

static void time_removals(Admission *admission)
{
    const Watermark *watermark = &admission->input->watermark;
    Time highest = watermark->highest;
    for (size_t row = 0; row < admission->rows->count; row++) {
        if (admission->faults[row] != FAULT_NONE) {
            continue;
        }
        /* Before any row there is nothing to remove, and no time to do it at. */
        if (takes_highest_time(admission, row)) {
            admission->times[row] =
                time_max(time_max(highest, -TIME_LIMIT), watermark->frontier.closed + 1);
        }
        highest = time_max(highest, admission->times[row]);
    }
}

static void count_up(int64_t *numbers, size_t count, int64_t first, int64_t step)
{
    for (size_t i = 0; i < count; i++) {
        numbers[i] = first + (int64_t)i * step;
    }
}

static bool add_origins(const Admission *admission, Vector *log_columns)
{
    size_t count = admission->rows->count;
    Value nothing = {0};
    log_columns[LOG_BY_KEY] = (Vector){.type = type_of(TYPE_BOOLEAN), .values = admission->by_key};
    if (!vector_of_constant(&log_columns[LOG_LINE], type_of(TYPE_BIGINT), &nothing, count,
                            admission->scratch) ||
        !vector_of_constant(&log_columns[LOG_RECORD], type_of(TYPE_BYTEA), &nothing, count,
                            admission->scratch)) {
        return false;
    }
    /* Only a removal can turn out to be unfit later, when the source has long moved on. */
    Source *source = admission->input->source;
    for (size_t row = 0; row < count; row++) {
        if (is_removal(admission, row)) {
            Record record = source->class->record(source, row);
            ((int64_t *)log_columns[LOG_LINE].values)[row] = (int64_t)record.line;
            ((String *)log_columns[LOG_RECORD].values)[row] =
                string_of(record.bytes, record.length);
        }
    }
    return true;
}

static bool assemble_batch(Admission *admission)
{
    const Input *input = admission->input;
    size_t carried = input->released_type.count;
    size_t column_count = carried + (input->schema.is_table ? LOG_COLUMN_COUNT : 0);
    Vector *columns = arena_allocate(admission->scratch, column_count * sizeof *columns);
    if (columns == NULL) {
        return false;
    }
    Vector sequence = {.type = type_of(TYPE_BIGINT), .values = admission->sequence};
    for (size_t field = 0; field < input_field_count(input); field++) {
        if (input->positions[field] != NO_COLUMN) {
            columns[input->positions[field]] =
                field < input->schema.column_count ? admission->rows->fields[field] : sequence;
        }
    }
    admission->batch = (Batch){admission->rows->count,
                               columns,
                               column_count,
                               {.each = admission->times},
                               {admission->weights, 1}};
    return !input->schema.is_table || add_origins(admission, columns + carried);
}

static bool find_groups(Admission *admission)
{
    Input *input = admission->input;
    size_t key_count = input->time.watermark.group_type.count;
    Batch fields = {.count = admission->rows->count, .columns = admission->rows->fields};
    Batch keys;
    if (key_count == 0) {
        return true;
    }
    if (!batch_pick_columns(&keys, &fields, input->time.group_fields, key_count,
                            admission->scratch)) {
        return false;
    }
    admission->groups =
        row_table_intern_batch(&input->watermark.groups, &keys, input->hasher, admission->scratch);
    return admission->groups != NULL;
}

static bool prepare(Admission *admission)
{
    const InputSchema *schema = &admission->input->schema;
    Arena *scratch = admission->scratch;
    size_t count = admission->rows->count;
    admission->faults = arena_allocate_zeroed(scratch, count, 1);
    admission->times = arena_allocate(scratch, count * sizeof(Time));
    admission->sequence = arena_allocate(scratch, count * sizeof(int64_t));
    if (admission->faults == NULL || admission->times == NULL || admission->sequence == NULL) {
        return false;
    }
    if (schema->is_table) {
        admission->weights = arena_allocate(scratch, count * sizeof(int64_t));
        admission->by_key = arena_allocate(scratch, count * sizeof(int64_t));
        if (admission->weights == NULL || admission->by_key == NULL) {
            return false;
        }
        read_operations(admission);
    }
    find_missing_values(admission);
    if (schema->time_column < schema->column_count) {
        read_event_times(admission);
    }
    if (schema->time_column < schema->column_count && schema->is_table) {
        time_removals(admission);
    }
    return assemble_batch(admission) && find_groups(admission);
}

static void report(const Admission *admission, size_t row, weir_incident incident, bool is_left_out)
{
    Input *input = admission->input;
    Position position = position_of_place(admission->rows->place);
    if (admission->rows->are_from_source) {
        Record record = input->source->class->record(input->source, row);
        position = position_of_line(record.file, record.line);
        incident.record = is_left_out ? record.bytes : NULL;
        incident.record_length = is_left_out ? record.length : 0;
    }
    incident.object = input->schema.name;
    incident.position = position.text;
    engine_report_incident(input->engine, incident);
}

static void report_fault(const Admission *admission, size_t row)
{
    const Input *input = admission->input;
    char message[256];
    weir_incident incident = {.kind = "malformed", .message = message};
    size_t field = 0;
    switch (admission->faults[row]) {
    case FAULT_OPERATION:
        incident.message = "_op or _diff does not say what the record does";
        incident.hint =
            "a record has an _op (+, -, =, +I, -U, +U or -D) or a _diff (a signed count), not both";
        break;
    case FAULT_UPDATE_WITHOUT_KEY:
        incident.message = "an update (=) needs a key to find its row by";
        incident.hint = "give the table a PRIMARY KEY, or send the update as - and +";
        break;
    case FAULT_NULL:
        while (!lacks_value(admission, field, row)) {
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
        incident.hint = "mend the sender's clock, or declare the source WITH (max_ahead = '1 day')";
        break;
    default:
        incident.message = "its time is out of range";
        incident.hint = "a time is within 2^62 ticks of zero; check the unit after IN";
        break;
    }
    report(admission, row, incident, true);
}

static void report_late(const Admission *admission, size_t row)
{
    const Input *input = admission->input;
    const Watermark *watermark = &input->watermark;
    Time time = admission->times[row];
    bool is_closed_by_heartbeat = watermark->frontier.closed == watermark->frontier.released;
    char message[320];
    char hint[160];
    snprintf(message, sizeof message, "its time, %s, is %s %s%s",
             time_spelled(time, input->schema.time_kind).text,
             is_closed_by_heartbeat ? "not after the heartbeat at" : "before the watermark,",
             time_spelled(watermark->frontier.released, input->schema.time_kind).text,
             input->schema.accepts_late ? "; it is taken at the watermark's time" : "");

    int64_t behind = time_add(watermark->highest, -time);
    if (is_closed_by_heartbeat) {
        snprintf(hint, sizeof hint, "a heartbeat promises that no row at or before it will come");
    } else if (behind <= input->time.watermark.lateness) {
        snprintf(hint, sizeof hint,
                 "time ran on while the input was silent; a longer IDLE TIMEOUT would wait");
    } else {
        snprintf(hint, sizeof hint,
                 input->schema.is_inferred ? "--lateness '%s' would have been enough"
                                           : "LATENESS %s would have been enough",
                 duration_spelled(behind, input->schema.time_kind).text);
    }
    report(admission, row, (weir_incident){.kind = "late", .message = message, .hint = hint},
           !input->schema.accepts_late);
}

static bool release_rows(const Admission *admission, size_t start, size_t end)
{
    ArenaMark mark = arena_mark(admission->scratch);
    Batch rows;
    bool is_done = start == end ||
                   (batch_slice(&rows, &admission->batch, start, end - start, admission->scratch) &&
                    input_release(admission->input, &rows));
    arena_rewind(admission->scratch, mark);
    return is_done;
}

/* The rows before a late one are released first, so that it does not matter how they were batched.
 */
static bool order_rows(const Admission *admission, size_t start, size_t end)
{
    Input *input = admission->input;
    weir *engine = input->engine;
    while (start < end && engine->health == ENGINE_WELL) {
        size_t late = start;
        if (!watermark_observe(&input->watermark, admission->times, admission->groups, &late, end,
                               engine->sequencer.now_ns) ||
            !release_rows(admission, start, late)) {
            return false;
        }
        if (late < end) {
            report_late(admission, late);
            admission->times[late] = input->watermark.frontier.closed + 1;
        }
        start = input->schema.accepts_late ? late : late + 1;
    }
    return true;
}

/* For a run of rows with no fault. */
static bool admit_run(const Admission *admission, size_t start, size_t end)
{
    Input *input = admission->input;
    count_up(admission->sequence + start, end - start, input->row_count + 1, 1);
    if (input->schema.time_column == input->schema.column_count) {
        count_up(admission->times + start, end - start, input->row_count + 1, 1);
    }
    input->row_count += (int64_t)(end - start);
    if (input->schema.time_kind != TIME_SYSTEM) {
        return order_rows(admission, start, end);
    }
    count_up(admission->times + start, end - start, sequencer_stamp(&input->engine->sequencer),
             admission->rows->are_from_source);
    return release_rows(admission, start, end);
}

bool input_admit(Input *input, const NewRows *rows)
{
    weir *engine = input->engine;
    Admission admission = {.input = input, .rows = rows, .scratch = &engine->scratch};
    if (!input_open(input) || !prepare(&admission)) {
        return false;
    }
    for (size_t start = 0; start < rows->count && engine->health == ENGINE_WELL;) {
        size_t end = start;
        while (end < rows->count && admission.faults[end] == FAULT_NONE) {
            end++;
        }
        if (!admit_run(&admission, start, end)) {
            return false;
        }
        if (end < rows->count) {
            report_fault(&admission, end);
        }
        start = end + 1;
    }
    int64_t now_ns = engine->sequencer.now_ns;
    input->heard_ns = now_ns;
    input->tracks_wall_clock = has_live_timestamps(&admission) &&
                               input->watermark.highest >= now_ns / 1000 - tolerance_us(input);
    input_watch_for_silence(input);
    return true;
}
