/* What each arriving row does, when, and whether it is fit to. */
#include "engine/inputs/admission.h"

#include "base/vectorised.h"
#include "expr/unix_time.h"
#include <strings.h>

#define MINUTE_NS INT64_C(60000000000)
#define LARGEST_DIFF INT32_MAX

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
        admission->weights[row] = series_at(admission->rows->weights, row);
        admission->by_key[row] = operations == NULL && admission->input->schema.key_count > 0;
        Value word = operations == NULL ? value_null() : vector_get(&operations[0], row);
        Value count = operations == NULL ? value_null() : vector_get(&operations[1], row);
        if (!count.is_null && (!word.is_null || count.as.integer > LARGEST_DIFF ||
                               count.as.integer < -LARGEST_DIFF)) {
            admission->faults[row] = FAULT_DIFF;
        } else if (!count.is_null) {
            admission->weights[row] = count.as.integer;
        } else if (!word.is_null) {
            admission->faults[row] = read_operation(admission, row, &word.as.string);
        }
    }
}

static bool is_revision(const Admission *admission, size_t row)
{
    return admission->rows->are_revisions != NULL && admission->rows->are_revisions[row] != 0;
}

/* Unless the time is a column of its own, that of a removal belongs to the row being removed. */
static bool takes_highest_time(const Admission *admission, size_t row)
{
    const InputSchema *schema = &admission->input->schema;
    bool is_hidden = schema->columns[schema->time_column].is_hidden;
    return is_revision(admission, row) || (admission_is_removal(admission, row) && !is_hidden);
}

static bool must_have_value(const Admission *admission, size_t field, size_t row)
{
    const InputSchema *schema = &admission->input->schema;
    if (field == schema->time_column && !takes_highest_time(admission, row)) {
        return true;
    }
    return admission_is_removal(admission, row)
               ? ids_find((Ids){schema->key, schema->key_count}, field) != NO_COLUMN
               : schema->columns[field].is_not_null;
}

bool admission_lacks_value(const Admission *admission, size_t field, size_t row)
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
            if (admission->faults[row] == FAULT_NONE &&
                admission_lacks_value(admission, field, row)) {
                admission->faults[row] = FAULT_NULL;
            }
        }
    }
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
    return admission->rows->are_live && input->schema.time_kind >= TIME_TIMESTAMP;
}

VECTORISED static bool are_within(const Time *times, size_t count, Time earliest, Time latest)
{
    size_t misfits = 0;
    for (size_t row = 0; row < count; row++) {
        misfits += (times[row] < earliest) | (times[row] > latest);
    }
    return misfits == 0;
}

static void read_event_times(Admission *admission)
{
    const Input *input = admission->input;
    size_t count = admission->rows->count;
    const Vector *column = &admission->rows->fields[input->schema.time_column];
    Time *times = admission->times;
    if (input->schema.time_unit_ns == 0 && column->type.kind != TYPE_DATE) {
        memcpy(times, column->values, count * sizeof *times);
    } else {
        for (size_t row = 0; row < count; row++) {
            times[row] = time_of_value(column, row, input->schema.time_unit_ns);
        }
    }
    Time latest = TIME_LIMIT;
    if (has_live_timestamps(admission)) {
        latest = time_min(latest, input->engine->sequencer.now_ns / 1000 + tolerance_us(input));
    }
    if (are_within(times, count, -TIME_LIMIT, latest)) {
        return;
    }
    for (size_t row = 0; row < count; row++) {
        if ((times[row] > latest || times[row] < -TIME_LIMIT) &&
            admission->faults[row] == FAULT_NONE) {
            bool is_in_range = times[row] <= TIME_LIMIT && times[row] >= -TIME_LIMIT;
            admission->faults[row] = is_in_range ? FAULT_TIME_AHEAD : FAULT_TIME_OUT_OF_RANGE;
        }
    }
}

/* Whether the row is part of the same change as the one before it. */
static bool continues_change(const Admission *admission, size_t row)
{
    const bool *continues = admission->rows->continues_record;
    return (continues != NULL && continues[row]) ||
           (is_revision(admission, row) && is_revision(admission, row - 1));
}

/*
 * The removals of a change come with its insertions, so that no instant has neither, and
 * so that a record is late as a whole or not at all.
 */
static void time_removals(Admission *admission)
{
    const Watermark *watermark = &admission->input->watermark;
    const Vector *own_times = &admission->rows->fields[admission->input->schema.time_column];
    Time highest = watermark->highest;
    for (size_t start = 0, end = 0; start < admission->rows->count; start = end) {
        do {
            bool has_own_time =
                !vector_is_null(own_times, end) &&
                !(admission_is_removal(admission, end) && takes_highest_time(admission, end));
            if (has_own_time && admission->faults[end] == FAULT_NONE) {
                highest = time_max(highest, admission->times[end]);
            }
        } while (++end < admission->rows->count && continues_change(admission, end));

        /* Before any row there is nothing to remove, and no time to do it at. */
        Time now = time_max(time_max(highest, -TIME_LIMIT), watermark->frontier.closed + 1);
        for (size_t row = start; row < end; row++) {
            bool is_of_record = row + 1 < end && !is_revision(admission, row);
            Time shared = is_of_record ? admission->times[end - 1] : now;
            admission->times[row] =
                takes_highest_time(admission, row) ? shared : admission->times[row];
        }
    }
}

/* A record is left out whole, and is reported once. */
static void spread_faults(Admission *admission)
{
    const bool *continues = admission->rows->continues_record;
    uint8_t *faults = admission->faults;
    for (size_t row = 1; continues != NULL && row < admission->rows->count; row++) {
        if (continues[row] && faults[row] != FAULT_NONE) {
            faults[row - 1] = FAULT_IN_RECORD;
        } else if (continues[row] && faults[row - 1] != FAULT_NONE) {
            faults[row] = FAULT_IN_RECORD;
        }
    }
}

/* A removal may have only a key, and its row's failure was reported when that came. */
static void mark_failures(Admission *admission)
{
    const char *const *failures = admission->rows->failures;
    for (size_t row = 0; failures != NULL && row < admission->rows->count; row++) {
        if (failures[row] != NULL && admission->faults[row] == FAULT_NONE &&
            !admission_is_removal(admission, row)) {
            admission->faults[row] = FAULT_COMPUTED;
        }
    }
}

bool admission_check(Admission *admission)
{
    const InputSchema *schema = &admission->input->schema;
    Arena *scratch = admission->scratch;
    size_t count = admission->rows->count;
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
    spread_faults(admission);
    if (schema->time_column < schema->column_count && schema->is_table) {
        time_removals(admission);
    }
    mark_failures(admission);
    return true;
}

bool admission_tracks_wall_clock(const Admission *admission)
{
    const Input *input = admission->input;
    int64_t now_us = input->engine->sequencer.now_ns / 1000;
    return has_live_timestamps(admission) &&
           input->watermark.highest >= now_us - tolerance_us(input);
}
