/*
 * Arriving rows get their numbers and their place in time, and go on in runs between the unfit
 * ones.
 */
#include "engine/inputs/admission.h"

#include "base/vectorised.h"

VECTORISED static void count_up(int64_t *numbers, size_t count, int64_t first, int64_t step)
{
    for (size_t i = 0; i < count; i++) {
        numbers[i] = first;
        first += step;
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
    log_columns[LOG_LINE].is_constant = false;
    log_columns[LOG_RECORD].is_constant = false;

    /* Only a removal can turn out to be unfit later, when the source has long moved on. */
    for (size_t row = 0; row < count; row++) {
        if (admission->rows->are_from_source && admission_is_removal(admission, row)) {
            Record record = input_record(admission->input, row);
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
    Arena *scratch = admission->scratch;
    size_t count = admission->rows->count;
    admission->faults = arena_allocate_zeroed(scratch, count, 1);
    admission->times = arena_allocate(scratch, count * sizeof(Time));
    admission->sequence = arena_allocate(scratch, count * sizeof(int64_t));
    if (admission->faults == NULL || admission->times == NULL || admission->sequence == NULL) {
        return false;
    }
    return admission_check(admission) && assemble_batch(admission) && find_groups(admission);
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

/*
 * The rows before a late one are released first, so that it does not matter how they were batched.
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
            admission_report_late(admission, late);
            admission->times[late] = input->watermark.frontier.closed + 1;
        }
        start = input->time.accepts_late ? late : late + 1;
    }
    return true;
}

static void stamp_records(const Admission *admission, size_t start, size_t end)
{
    const bool *continues = admission->rows->continues_record;
    Time *times = admission->times;
    count_up(times + start, end - start, sequencer_stamp(&admission->input->engine->sequencer),
             STAMP_SPACING_NS);
    for (size_t row = start + 1; continues != NULL && row < end; row++) {
        times[row] = continues[row] ? times[row - 1] : times[row];
    }
}

/* For a run of rows with no fault. */
static bool admit_run(const Admission *admission, size_t start, size_t end)
{
    Input *input = admission->input;
    count_up(admission->sequence + start, end - start, input->row_count + 1, 1);
    if (input->schema.time_column == input->schema.column_count) {
        count_up(admission->times + start, end - start, input->row_count + 1, 1);
    }
    input_count_rows(input, end - start);
    if (admission->rows->own_times != NULL) {
        memcpy(admission->times + start, admission->rows->own_times + start,
               (end - start) * sizeof(Time));
        return release_rows(admission, start, end);
    }
    input->has_own_rows |= start < end;
    if (input->schema.time_kind != TIME_SYSTEM) {
        return order_rows(admission, start, end);
    }
    if (!admission->rows->are_from_source) {
        count_up(admission->times + start, end - start, admission->stamp, 0);
        return release_rows(admission, start, end);
    }
    stamp_records(admission, start, end);
    return start == end || (release_rows(admission, start, end) &&
                            input_close_instant(input, admission->times[end - 1]));
}

static size_t start_of_record(const NewRows *rows, size_t row)
{
    return rows->continues_record != NULL && rows->continues_record[row] ? row - 1 : row;
}

/* The first row from `start` on that has one, or else `count`. */
static size_t find_fault(const uint8_t *faults, size_t start, size_t count)
{
    static const uint8_t none[64] = {FAULT_NONE};
    while (count - start >= sizeof none && memcmp(faults + start, none, sizeof none) == 0) {
        start += sizeof none;
    }
    while (start < count && faults[start] == FAULT_NONE) {
        start++;
    }
    return start;
}

bool input_admit(const NewRows *rows, Time stamp)
{
    Input *input = rows->input;
    weir *engine = input->engine;
    Admission admission = {
        .input = input, .rows = rows, .stamp = stamp, .scratch = &engine->scratch};
    if (!input_open(input) || !prepare(&admission) ||
        (rows->are_from_source && !input_hold_watermark(input, rows->awaits_partitions))) {
        return false;
    }
    for (size_t start = 0; start < rows->count && engine->health == ENGINE_WELL;) {
        size_t end = find_fault(admission.faults, start, rows->count);
        bool stays_in = end < rows->count && admission.faults[end] == FAULT_COMPUTED;
        size_t next = stays_in ? start_of_record(rows, end) : end + 1;
        if (!admit_run(&admission, start, stays_in ? next : end)) {
            return false;
        }
        if (end < rows->count) {
            admission_report_fault(&admission, end);
            admission.faults[end] = FAULT_NONE;
        }
        start = next;
    }
    if (rows->own_times != NULL) {
        return true;
    }
    input->heard_ns = engine->sequencer.now_ns;
    input->tracks_wall_clock = admission_tracks_wall_clock(&admission);
    input_watch_for_silence(input);
    return true;
}

static bool admit_parts(const NewRows *rows, const NewRows *end, Time stamp, bool on_system_time)
{
    for (const NewRows *part = rows; part != end; part = part->next) {
        if ((part->input->schema.time_kind == TIME_SYSTEM) != on_system_time) {
            continue;
        }
        if ((part->clears && !input_clear(part, stamp)) ||
            (part->count > 0 && !input_admit(part, stamp))) {
            return false;
        }
    }
    return true;
}

/* Rows on event time move clocks, so they come last: no instant may close on half of the rest. */
bool inputs_commit(const NewRows *rows, const NewRows *end)
{
    Time stamp = sequencer_stamp(&rows->input->engine->sequencer);
    bool is_done = admit_parts(rows, end, stamp, true);
    for (const NewRows *part = rows; is_done && part != end; part = part->next) {
        is_done =
            part->input->schema.time_kind != TIME_SYSTEM || input_close_instant(part->input, stamp);
    }
    return is_done && admit_parts(rows, end, stamp, false);
}
