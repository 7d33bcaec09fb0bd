/* Where an input's time comes from: its TIME BY clause, or what inference found. */
#include "engine/inputs/input.h"

#include "format/spelling.h"
#include <strings.h>

/* Such a one has the time that its peer gives it, or else each transaction is an instant. */
static bool has_described_source(const Input *input)
{
    return input->source_name != NULL && source_is_described_at(input->source_name);
}

static bool choose_kind(Input *input, Type type, AstName column)
{
    Error *error = &input->engine->error;
    bool has_unit = input->schema.time_unit_ns > 0;
    if (has_unit ? type_is_numeric(type) : type.kind == TYPE_TIMESTAMPTZ) {
        input->schema.time_kind = TIME_TIMESTAMPTZ;
    } else if (!has_unit && type_is_datetime(type)) {
        input->schema.time_kind = TIME_TIMESTAMP;
    } else if (!has_unit && type_is_integer(type)) {
        input->schema.time_kind = TIME_INTEGER;
    } else {
        error_at(error, column.place, SQLSTATE_TYPE_MISMATCH,
                 has_unit ? "a unit is for a number, but \"%s\" is of type %s"
                          : "time cannot come from \"%s\", which is of type %s",
                 column.text, type_name(type).text);
        return error_hint(error, "time is a timestamp, a date or an integer; or a number with its "
                                 "unit, as in TIME BY ts IN SECONDS");
    }
    return true;
}

/* The lateness at which no row that inference has checked is late. */
static int64_t lateness_of_file(const Input *input, Type type)
{
    size_t field = input->schema.time_column;
    if (field == input->schema.column_count) {
        return 0;
    }
    if (type_storage(type) != STORAGE_INTEGER && input->inferred[field].epoch_unit_ns == 0) {
        return input->source->is_live ? 0 : LATENESS_UNBOUNDED;
    }
    Int128 ticks = input->inferred[field].disorder;
    if (type.kind == TYPE_DATE) {
        ticks *= MICROSECONDS_PER_DAY;
    } else if (input->schema.time_unit_ns > 0) {
        ticks = (ticks * input->schema.time_unit_ns + 999) / 1000;
    }
    return ticks > TIME_LIMIT ? LATENESS_UNBOUNDED : (int64_t)ticks;
}

static bool choose_lateness(Input *input, const AstTime *time, Type type)
{
    WatermarkRules *rules = &input->time.watermark;
    AstDuration lateness = time->lateness;
    rules->slack = time->slack;
    rules->lateness = 0;
    if (lateness.kind == AST_DURATION_ABSENT && input->schema.is_inferred && !time->has_slack &&
        !input->has_peer_time) {
        lateness = input->engine->settings.lateness;
        rules->lateness = lateness_of_file(input, type);
    }
    if (lateness.kind == AST_DURATION_UNBOUNDED) {
        rules->lateness = LATENESS_UNBOUNDED;
    }
    return lateness.kind <= AST_DURATION_UNBOUNDED ||
           duration_in_ticks(lateness, input->schema.time_kind, &rules->lateness,
                             &input->engine->error) ||
           error_detail(&input->engine->error, "this is the lateness of \"%s\"",
                        input->schema.name);
}

static bool declare_groups(Input *input, AstNames per)
{
    Type *types = arena_allocate(&input->arena, per.count * sizeof *types);
    size_t *fields = arena_allocate(&input->arena, per.count * sizeof *fields);
    if (types == NULL || fields == NULL) {
        return false;
    }
    for (size_t i = 0; i < per.count; i++) {
        if (!input_find_field(input, per.items[i], "PER", &fields[i])) {
            return false;
        }
        types[i] = input->schema.columns[fields[i]].type;
    }
    input->time.group_fields = fields;
    input->time.watermark.group_type = (RowType){types, per.count};
    return true;
}

bool input_group_by_partition(Input *input)
{
    const InputSchema *schema = &input->schema;
    bool has_own_time = schema->time_column < schema->column_count &&
                        strcmp(schema->columns[schema->time_column].name, "_arrival") != 0;
    if (!has_own_time || input->time.watermark.group_type.count > 0 ||
        input_find_source_column(input, PARTITION_COLUMN) == NULL ||
        input_find_column(schema, PARTITION_COLUMN) == NO_COLUMN) {
        return true;
    }
    return declare_groups(input, (AstNames){&(AstName){.text = PARTITION_COLUMN}, 1});
}

static bool take_time_from(Input *input, const AstTime *time, const char *clause)
{
    InputSchema *schema = &input->schema;
    bool is_logical = strcmp(time->column.text, "_seq") == 0 && !schema->is_table &&
                      input_find_column(schema, "_seq") == NO_COLUMN;
    schema->time_column = schema->column_count;
    if (!is_logical && !input_find_field(input, time->column, clause, &schema->time_column)) {
        return false;
    }
    Type type = is_logical ? type_of(TYPE_BIGINT) : schema->columns[schema->time_column].type;
    schema->time_unit_ns = time->unit_ns;
    return choose_kind(input, type, time->column) && choose_lateness(input, time, type) &&
           declare_groups(input, time->per) && input_group_by_partition(input) &&
           (time->idle_timeout.kind == AST_DURATION_ABSENT ||
            duration_in_ticks(time->idle_timeout, TIME_SYSTEM, &input->time.idle_timeout_ns,
                              &input->engine->error));
}

bool input_declare_time(Input *input, const AstTime *time)
{
    size_t hidden = input_find_column(&input->schema, "_time");
    bool has_hidden = hidden != NO_COLUMN && input->schema.columns[hidden].is_hidden;
    AstTime clause = *time;
    if (has_hidden && clause.column.text == NULL) {
        clause.column.text = "_time";
    }
    if (has_hidden && strcmp(clause.column.text, "_time") != 0) {
        error_at(&input->engine->error, clause.column.place, SQLSTATE_INVALID_DEFINITION,
                 "the column _time already gives \"%s\" its time", input->schema.name);
        return error_hint(&input->engine->error,
                          "write TIME BY _time, or declare the columns without it");
    }
    input->time_is_open =
        clause.column.text == NULL && input->schema.is_inferred && !has_described_source(input);
    return clause.column.text == NULL || take_time_from(input, &clause, "TIME BY");
}

static bool declare_end(Input *input, AstName until, size_t *field)
{
    const InputSchema *schema = &input->schema;
    Error *error = &input->engine->error;
    if (!input_find_field(input, until, "UNTIL", field)) {
        return false;
    }
    Type type = schema->columns[*field].type;
    bool fits = schema->time_kind == TIME_INTEGER
                    ? type_is_integer(type)
                    : type_is_datetime(type) || (schema->time_unit_ns > 0 && type_is_numeric(type));
    if (fits && *field != schema->time_column) {
        return true;
    }
    error_at(error, until.place, SQLSTATE_TYPE_MISMATCH,
             fits ? "\"%s\" is when each event begins, so none would ever be valid"
                  : "an event cannot end at \"%s\", which is of type %s",
             until.text, type_name(type).text);
    return error_hint(error, "UNTIL names another column with a time of the kind that TIME BY has; "
                             "without TIME BY, a timestamp");
}

bool input_declare_events(Input *input, const AstEvents *events)
{
    if (events == NULL) {
        return true;
    }
    IntervalEvents own = {arena_allocate(&input->arena, events->per.count * sizeof(size_t)),
                          events->per.count, NO_COLUMN};
    bool is_done = own.per != NULL &&
                   (events->until.text == NULL || declare_end(input, events->until, &own.until));
    for (size_t i = 0; is_done && i < own.per_count; i++) {
        is_done = input_find_field(input, events->per.items[i], "PER", &own.per[i]);
        if (is_done && input->schema.columns[own.per[i]].is_hidden) {
            return error_at(&input->engine->error, events->per.items[i].place,
                            SQLSTATE_INVALID_DEFINITION, "PER cannot name _time");
        }
    }
    input->schema.events = is_done ? arena_copy(&input->arena, &own, sizeof own) : NULL;
    return input->schema.events != NULL;
}

/* Identifiers are often as large as times are, so a number needs a fitting name too. */
static bool is_named_like_time(const char *name)
{
    static const char *const parts[] = {"time", "date",    "epoch",  "stamp",
                                        "unix", "created", "updated"};
    static const char *const endings[] = {"_ts", "_at", "_ms", "_us", "_ns", "_utc", "At", "Ts"};
    size_t length = strlen(name);
    bool is_like = strcasecmp(name, "t") == 0 || strcasecmp(name, "ts") == 0 ||
                   strcasecmp(name, "dt") == 0 || strcasecmp(name, "at") == 0 ||
                   strcasecmp(name, "when") == 0 || strncasecmp(name, "ts_", 3) == 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        is_like |= strcasestr(name, parts[i]) != NULL;
    }
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        is_like |= length > strlen(endings[i]) &&
                   strcmp(name + length - strlen(endings[i]), endings[i]) == 0;
    }
    return is_like;
}

/* In order of preference. */
typedef enum Fitness {
    FIT_AS_TIMESTAMP,
    FIT_AS_DATE_OR_EPOCH,
    UNFIT,
} Fitness;

static Fitness fitness_of(const Input *input, size_t field, bool takes_epochs)
{
    const Column *column = &input->schema.columns[field];
    if (column->is_from_source) {
        return UNFIT;
    }
    if (type_is_datetime(column->type)) {
        return column->type.kind == TYPE_DATE ? FIT_AS_DATE_OR_EPOCH : FIT_AS_TIMESTAMP;
    }
    bool is_epoch = takes_epochs && input->inferred[field].epoch_unit_ns > 0 &&
                    is_named_like_time(column->name);
    return is_epoch ? FIT_AS_DATE_OR_EPOCH : UNFIT;
}

/* The columns that are fittest to be the time. */
static NameList find_candidates(const Input *input, bool takes_epochs, size_t *last)
{
    NameList candidates = {0};
    for (Fitness fitness = 0; fitness < UNFIT && candidates.count == 0; fitness++) {
        for (size_t i = 0; i < input->schema.column_count; i++) {
            if (fitness_of(input, i, takes_epochs) == fitness) {
                name_list_add(&candidates, input->schema.columns[i].name);
                *last = i;
            }
        }
    }
    return candidates;
}

size_t input_find_likely_time(const Input *input)
{
    size_t field = input_find_column(&input->schema, "_time");
    return field != NO_COLUMN || find_candidates(input, true, &field).count == 1 ? field
                                                                                 : NO_COLUMN;
}

/*
 * Numbers are ticks, unless they look like times since the epoch and the query's lengths have
 * units.
 */
static bool take_inferred_time(Input *input, AstTime *time, bool may_be_epoch, const char *clause)
{
    size_t field = input_find_column(&input->schema, time->column.text);
    time->unit_ns = field != NO_COLUMN && may_be_epoch ? input->inferred[field].epoch_unit_ns : 0;
    if (time->unit_ns > 0) {
        engine_notice(input->engine, "", "the column \"%s\" of \"%s\" is read as %s since 1970",
                      time->column.text, input->schema.name, epoch_unit_name(time->unit_ns));
    }
    return take_time_from(input, time, clause);
}

static bool ask_for_time(const Input *input, Place place, const NameList *candidates)
{
    Error *error = &input->engine->error;
    if (candidates->count > 1) {
        error_at(error, place, SQLSTATE_AMBIGUOUS_COLUMN,
                 "the query needs time, and \"%s\" has several columns for it: %s",
                 input->schema.name, candidates->text);
        return error_hint(error,
                          "choose one with --time COLUMN, or declare the stream with TIME BY");
    }
    error_at(error, place, SQLSTATE_UNDEFINED_COLUMN,
             "the query needs time, and \"%s\" has no timestamp column", input->schema.name);
    return error_hint(error,
                      "name an integer column with --time COLUMN, count rows with --time _seq, "
                      "or use the system clock with --time arrival; if a spreadsheet wrote its "
                      "dates as numbers such as 45730.25, format them as dates there");
}

static bool has_any_value(const Input *input)
{
    for (size_t i = 0; i < input->schema.column_count; i++) {
        if (input->inferred[i].has_values) {
            return true;
        }
    }
    return false;
}

/* A file is read in a moment, so such a window holds all of it. */
static void notice_window_on_arrival(const Input *input, const SurveyedInput *surveyed)
{
    if (surveyed->is_under_time_window && !input->schema.is_inferred && !input->schema.is_table &&
        input->schema.time_kind == TIME_SYSTEM && input->source != NULL &&
        !input->source->is_live) {
        engine_notice(input->engine,
                      "to use a time that is in the rows, declare the stream with TIME BY column",
                      "\"%s\" has no TIME BY, so its window goes by when the file is read",
                      input->schema.name);
    }
}

/* Without a time, rows count as they come. A pattern's files can at least be merged. */
static void heed_order(Input *input, const Survey *survey)
{
    size_t field = input_find_likely_time(input);
    if (!survey->counts_on_order || field == NO_COLUMN || input->schema.is_table) {
        return;
    }
    input->reads_likely_time = input->source->has_many_files;
    if (input->inferred[field].disorder > (input->inferred[field].type.kind == TYPE_DOUBLE)) {
        engine_notice(
            input->engine, "to sort them, name that column with --time COLUMN or TIME BY",
            "the query counts the rows of \"%s\" as they come, which is not in the order of \"%s\"",
            input->schema.name, input->schema.columns[field].name);
    }
}

/* An earlier query that needed no time has put the input on the system clock. */
bool input_check_settled_time(const Input *input, const SurveyedInput *surveyed,
                              const Survey *survey)
{
    size_t field = 0;
    bool was_chosen = input->engine->settings.time_column != NULL;
    if (!input->schema.is_inferred || input->source == NULL ||
        input->schema.time_kind != TIME_SYSTEM || was_chosen || has_described_source(input)) {
        return true;
    }
    size_t candidates = find_candidates(input, false, &field).count;
    bool would_take_time = surveyed->is_under_time_window
                               ? candidates > 0 || !input->source->is_live
                               : survey->reads_clock && !input->schema.is_table && candidates == 1;
    if (!would_take_time) {
        return true;
    }
    error_at(&input->engine->error, surveyed->name.place, SQLSTATE_WRONG_STATE,
             "this query needs time, but an earlier one already reads \"%s\" without it",
             input->schema.name);
    const char *example = candidates == 1 ? input->schema.columns[field].name : "COLUMN";
    return error_hint(&input->engine->error,
                      "name its time for all queries, with --time %s or TIME BY %s", example,
                      example);
}

bool input_settle_time(Input *input, const SurveyedInput *surveyed, const Survey *survey)
{
    if (!input->time_is_open) {
        notice_window_on_arrival(input, surveyed);
        return input_check_settled_time(input, surveyed, survey);
    }
    input->schema.time_kind = TIME_SYSTEM;
    input->schema.time_column = NO_COLUMN;
    input->time.watermark = (WatermarkRules){0};
    AstTime time = {.column = {input->engine->settings.time_column, surveyed->name.place}};

    /* An input that is only looked things up in can do without time. */
    bool may_go_without =
        (survey->input_count > 1 || !survey->needs_time) && !surveyed->is_under_time_window;
    if (time.column.text != NULL) {
        bool is_missing = input_find_column(&input->schema, time.column.text) == NO_COLUMN;
        return strcasecmp(time.column.text, "arrival") == 0 ||
               (is_missing && may_go_without && survey->input_count > 1) ||
               take_inferred_time(input, &time, survey->has_real_lengths, "--time");
    }
    const char *windowed = surveyed->windowed_column;
    if (windowed != NULL && input_find_column(&input->schema, windowed) != NO_COLUMN) {
        time.column.text = windowed;
        return !has_any_value(input) ||
               take_inferred_time(input, &time, survey->has_real_lengths, "the window");
    }
    if (!(survey->needs_time || (survey->reads_clock && !input->schema.is_table)) ||
        !has_any_value(input)) {
        heed_order(input, survey);
        return true;
    }
    size_t field = 0;
    NameList candidates = find_candidates(input, !survey->has_tick_lengths, &field);
    if (candidates.count == 1) {
        time.column.text = input->schema.columns[field].name;
        engine_notice(input->engine, "", "\"%s\" takes its time from the column \"%s\"",
                      input->schema.name, candidates.text);
        return take_inferred_time(input, &time, true, "inference");
    }
    return may_go_without || (candidates.count == 0 && input->source->is_live) ||
           ask_for_time(input, surveyed->name.place, &candidates);
}
